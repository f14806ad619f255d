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
  /// The comment right above it could as well be the header.
  bool rivalled = false;
};

/// Finds the header below any comments, title and notes.
[[nodiscard]] HeaderChoice find_header(std::span<const SampleRow> rows);

/// Whether the header, which is the first of `rows`, leaves out a first column of row names.
[[nodiscard]] bool omits_row_names(std::span<const SampleRow> rows);

}  // namespace posse::formats
