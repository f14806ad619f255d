#include "formats/inputs/table_header.hpp"

#include <algorithm>
#include <optional>

namespace posse::formats {
namespace {

using Rows = std::span<const SampleRow>;

constexpr std::size_t kMaxNotes = 30;

// "# x,y" is a comment unless it fits a row of data below it, which is how NumPy writes a header.
std::size_t count_comments(Rows rows) {
  const auto count = static_cast<std::size_t>(
      std::ranges::find_if_not(rows, &SampleRow::is_comment) - rows.begin());
  if (count == 0 || count == rows.size()) return count;
  const SampleRow& last = rows[count - 1];
  const SampleRow& next = rows[count];
  const bool fits = last.extent > 1 && last.extent == next.cells.size() && !next.after_blank_line;
  return fits && next.numbers > 0 ? count - 1 : count;
}

// Whether the first of `rows` could name the columns of the rest.
bool could_be_header(Rows rows) {
  const SampleRow& header = rows[0];
  if (header.numbers == header.filled) return false;
  const Rows body = rows.subspan(1);
  const auto fitting = std::ranges::count_if(body, [&](const SampleRow& row) {
    return row.cells.size() >= header.extent && row.extent <= header.extent;
  });
  return static_cast<std::size_t>(fitting) * 2 >= body.size();
}

// Notes of any shape, if a blank line parts them from a table that is wider than all of them.
std::optional<std::size_t> header_after_blank_line(Rows rows) {
  std::size_t widest = rows[0].extent;
  for (std::size_t i = 1; i < std::min(rows.size(), kMaxNotes + 1); ++i) {
    const SampleRow& row = rows[i];
    // With nothing below it, a wide row is more likely a mistake in the table above.
    const bool supported = i + 1 < rows.size() || (i == 1 && widest == 1);
    if (row.after_blank_line && row.extent > widest && row.filled > 1 && supported &&
        could_be_header(rows.subspan(i))) {
      return i;
    }
    widest = std::max(widest, row.extent);
  }
  return std::nullopt;
}

// Notes of one cell each, right above the table.
HeaderChoice header_after_lone_cells(Rows rows) {
  const auto count = static_cast<std::size_t>(
      std::ranges::find_if(rows, [](const SampleRow& row) { return row.filled > 1; }) -
      rows.begin());
  if (count == 0 || count > kMaxNotes || count + 1 >= rows.size()) return {};
  const SampleRow& header = rows[count];
  // ",x" is how a data frame heads one column and its row names.
  if (rows[0].extent == 2 && header.extent == 2 && !header.after_blank_line) return {};
  if (!could_be_header(rows.subspan(count))) return {};

  const bool padded_title = count == 1 && rows[0].cells.size() == header.cells.size();
  const bool names_above_numbers = header.numbers == 0 && rows[count + 1].numbers > 0;
  const bool sure = padded_title || names_above_numbers || header.after_blank_line ||
                    std::ranges::all_of(rows.first(count), &SampleRow::is_prose);
  return {count, !sure};
}

}  // namespace

HeaderChoice find_header(std::span<const SampleRow> rows) {
  const std::size_t comments = count_comments(rows);
  rows = rows.subspan(comments);
  if (rows.empty()) return {comments};
  if (const auto index = header_after_blank_line(rows)) return {comments + *index};
  const HeaderChoice choice = header_after_lone_cells(rows);
  return {comments + choice.index, choice.doubtful};
}

}  // namespace posse::formats
