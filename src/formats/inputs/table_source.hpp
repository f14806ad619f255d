#pragma once

#include <memory>

#include "formats/inputs/input_bytes.hpp"
#include "formats/inputs/row_source.hpp"

namespace posse::formats {

/// A row for each row of a CSV or TSV table. Waits for the header and the row after it; if that
/// wait is called off, the table has one unnamed column and no row ever comes.
[[nodiscard]] std::unique_ptr<RowSource> table_source(InputBytes bytes, Notice notice);

}  // namespace posse::formats
