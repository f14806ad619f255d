#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "formats/inputs/csv_reader.hpp"

namespace posse::formats {

/// The start of a table's text.
struct TableStart {
  std::string name;
  std::string_view text;
  /// Nothing follows `text`.
  bool complete = false;
};

struct SampleRow {
  std::vector<std::string> cells;
  std::uint64_t line = 0;
  /// The line after the row, and its offset in the text.
  std::uint64_t next_line = 0;
  std::size_t next_offset = 0;
  /// How many cells are not blank, and how many there are up to the last such.
  std::size_t filled = 0;
  std::size_t extent = 0;
  /// How many cells are numbers.
  std::size_t numbers = 0;
  bool after_blank_line = false;

  [[nodiscard]] bool is_comment() const;
  /// Whether any cell has several words, as a title usually does and a column's name often not.
  [[nodiscard]] bool is_prose() const;
};

/// The first rows of a table, as they read in one dialect.
struct TableSample {
  TableSample(const TableStart& start, CsvDialect dialect);

  std::vector<SampleRow> rows;
  /// Why no further row could be read, if the text is at fault.
  std::exception_ptr error;
};

/// `text` without the white space around it.
[[nodiscard]] std::string_view trimmed(std::string_view text);

}  // namespace posse::formats
