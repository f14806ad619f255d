#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "core/inputs.hpp"
#include "formats/inputs/row_source.hpp"

namespace posse::formats {

/// The spans of "1,3,10-20:2", in the order written. Throws `Error` (bad input).
[[nodiscard]] std::vector<core::Inputs> parse_array(std::string_view text);

/// A row for each number of each span.
[[nodiscard]] std::unique_ptr<RowSource> array_source(std::vector<core::Inputs> spans);

}  // namespace posse::formats
