#pragma once

#include <cstddef>
#include <span>

#include "formats/inputs/table_sample.hpp"

namespace posse::formats {

struct HeaderChoice {
  /// The header's place among the rows; past the end if they are all comments.
  std::size_t index = 0;
  /// The rows above it could as well be the start of a table of one column.
  bool doubtful = false;
};

/// Finds the header below any comments, title and notes.
[[nodiscard]] HeaderChoice find_header(std::span<const SampleRow> rows);

}  // namespace posse::formats
