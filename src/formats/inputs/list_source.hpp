#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/inputs/row_source.hpp"

namespace posse::formats {

/// A row for each value. Throws `Error` (bad input) for a value that no argument can hold.
[[nodiscard]] std::unique_ptr<RowSource> list_source(std::vector<std::string> values);

}  // namespace posse::formats
