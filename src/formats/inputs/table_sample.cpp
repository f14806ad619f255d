#include "formats/inputs/table_sample.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace posse::formats {
namespace {

constexpr std::size_t kSampleRows = 100;

// Loose on purpose: a date or a decimal comma is as sure a sign of data as 1.5 is.
bool looks_numeric(std::string_view cell) {
  return cell.find_first_not_of("0123456789+-.,:/eE ") == std::string_view::npos &&
         cell.find_first_of("0123456789") < cell.find_first_of("eE");
}

SampleRow current_row(const CsvReader& reader) {
  SampleRow row{.line = reader.row_line(), .next_line = reader.next_line()};
  for (std::size_t i = 0; i < reader.cell_count(); ++i) {
    const std::string& cell = row.cells.emplace_back(reader.cell(i));
    if (is_blank(cell)) continue;
    ++row.filled;
    row.extent = i + 1;
    if (looks_numeric(cell)) ++row.numbers;
  }
  return row;
}

}  // namespace

bool SampleRow::is_comment() const {
  return cells[0] == "#" || cells[0].starts_with("# ") || cells[0].starts_with("##");
}

bool SampleRow::is_prose() const {
  return std::ranges::any_of(cells, [](const std::string& cell) {
    return trimmed(cell).find(' ') != std::string_view::npos;
  });
}

TableSample::TableSample(const TableStart& start, CsvDialect dialect) {
  CsvReader reader(start.name, dialect, 1);
  std::string_view rest = start.text;
  try {
    for (std::size_t counted = 0; counted < kSampleRows;) {
      if (!reader.read(rest) && !(start.complete && reader.finish())) break;
      SampleRow row = current_row(reader);
      row.next_offset = start.text.size() - rest.size();
      row.after_blank_line = !rows.empty() && row.line > rows.back().next_line;
      if (counted > 0 || !row.is_comment()) ++counted;
      rows.push_back(std::move(row));
    }
  } catch (const Error&) {
    error = std::current_exception();
  }
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text = text.substr(0, text.find_last_not_of(kSpace) + 1);
  return text.substr(std::min(text.find_first_not_of(kSpace), text.size()));
}

}  // namespace posse::formats
