#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct csv_parser;

namespace posse::formats {

struct CsvDialect {
  char separator = ',';
  /// Spaces around a cell, outside any quotes, are not part of it.
  bool trim_spaces = false;
};

/// Splits text that arrives in pieces into rows of cells. libcsv is fed one line at a time, which
/// turns its callbacks into rows on demand and gives each row and each error a line number.
class CsvReader {
 public:
  /// `name` is for messages.
  CsvReader(std::string name, CsvDialect dialect, std::uint64_t first_line);
  CsvReader(const CsvReader&) = delete;
  CsvReader& operator=(const CsvReader&) = delete;
  ~CsvReader();

  /// Consumes `text` up to the end of a row, and says whether there was one. Rows with nothing in
  /// any cell are passed over. Throws `Error` (bad input).
  bool read(std::string_view& text);
  /// Ends the text, and says whether that completed a row.
  bool finish();

  [[nodiscard]] std::size_t cell_count() const { return cell_ends_.size(); }
  [[nodiscard]] std::string_view cell(std::size_t index) const {
    const std::size_t start = index == 0 ? 0 : cell_ends_[index - 1];
    return {cells_.data() + start, cell_ends_[index] - start};
  }
  /// The line on which the row starts, and the line that is read next.
  [[nodiscard]] std::uint64_t row_line() const { return row_line_; }
  [[nodiscard]] std::uint64_t next_line() const { return line_; }

 private:
  static void on_cell(void* bytes, std::size_t size, void* self);
  static void on_row(int ending, void* self);

  void drop_finished_row();
  void parse(std::string_view piece);
  void check_limits() const;
  [[nodiscard]] bool has_row() const;
  [[noreturn]] void fail(std::uint64_t line, std::string_view problem) const;

  std::string name_;
  std::unique_ptr<csv_parser> parser_;
  std::string cells_;
  std::vector<std::size_t> cell_ends_;
  std::size_t longest_cell_ = 0;
  bool row_ended_ = false;
  bool after_cr_ = false;
  std::uint64_t line_;
  std::uint64_t row_line_;
  std::uint64_t cell_line_;
};

/// Whether `cell` holds nothing but white space.
[[nodiscard]] inline bool is_blank(std::string_view cell) {
  for (const char c : cell) {
    if (c != ' ' && c != '\t' && c != '\r' && c != '\n') return false;
  }
  return true;
}

}  // namespace posse::formats
