#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/inputs/csv_reader.hpp"

namespace posse::formats {

/// How a table is written, and where its rows begin.
struct TableLayout {
  CsvDialect dialect;
  /// One per column. A table without even a header has one column, unnamed.
  std::vector<std::string> names = {""};
  /// The header has no cell for the first column, so a short row would be misread.
  bool omits_row_names = false;
  std::uint64_t header_line = 1;
  /// The offset of the header's last byte, from which reading goes on, and that byte's line. The
  /// byte is a line ending, kept so that the LF of a CRLF is not counted as another line.
  std::size_t body_offset = 0;
  std::uint64_t body_line = 1;
  /// Choices that the user should hear of.
  std::vector<std::string> notices;
};

/// Finds the separator and the header from the start of a table's text. Returns nothing if `text`
/// is not `complete` and does not yet hold the header and a row. Throws `Error` (bad input) rather
/// than choose between two equally good readings.
[[nodiscard]] std::optional<TableLayout> find_layout(const std::string& name, std::string_view text,
                                                     bool complete);

}  // namespace posse::formats
