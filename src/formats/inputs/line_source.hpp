#pragma once

#include <memory>

#include "formats/inputs/input_bytes.hpp"
#include "formats/inputs/row_source.hpp"

namespace posse::formats {

/// A row for each line, or for each value that a NUL ends.
[[nodiscard]] std::unique_ptr<RowSource> line_source(InputBytes bytes, bool null_separated,
                                                     Notice notice);

}  // namespace posse::formats
