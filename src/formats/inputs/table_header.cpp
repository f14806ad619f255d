#include "formats/inputs/table_header.hpp"

#include <algorithm>
#include <optional>
#include <set>

namespace posse::formats {
namespace {

using Rows = std::span<const SampleRow>;

constexpr std::size_t kMaxNotes = 30;

bool is_spaced(const SampleRow& row) { return row.cells[1].starts_with(' '); }

bool has_names_above_numbers(Rows rows) {
  return rows.size() > 1 && rows[0].numbers == 0 &&
         std::ranges::all_of(rows.subspan(1), [](const SampleRow& row) { return row.numbers > 0; });
}

enum class Role : std::uint8_t { Note, Header, Either };

// NumPy and many people write a header as "# x,y". To take it for a note would cost a row of data.
Role role_of_comment(SampleRow comment, Rows below) {
  const SampleRow& next = below[0];
  if (comment.extent < 2 || comment.extent < next.extent || comment.extent > next.cells.size()) {
    return Role::Note;
  }
  if (next.numbers > 0 && !next.after_blank_line) return Role::Header;
  if (comment.cells[0].starts_with("##")) return Role::Note;
  comment.cells[0].erase(0, 2);
  if (std::ranges::equal(comment.cells, next.cells, {}, trimmed, trimmed)) return Role::Note;

  const bool sentence = comment.is_prose() || (is_spaced(comment) && !is_spaced(next));
  const bool next_is_set_off = has_names_above_numbers(below) || next.after_blank_line;
  if (sentence) return next_is_set_off ? Role::Note : Role::Either;
  return next_is_set_off ? Role::Either : Role::Header;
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
  const auto comments = static_cast<std::size_t>(
      std::ranges::find_if_not(rows, &SampleRow::is_comment) - rows.begin());
  if (comments == rows.size()) return {comments};
  if (comments > 0) {
    const Role role = role_of_comment(rows[comments - 1], rows.subspan(comments));
    if (role == Role::Header) return {comments - 1};
    if (role == Role::Either) return {.index = comments, .rivalled = true};
  }
  rows = rows.subspan(comments);
  if (const auto index = header_after_blank_line(rows)) return {comments + *index};
  const HeaderChoice choice = header_after_lone_cells(rows);
  return {comments + choice.index, choice.doubtful};
}

bool omits_row_names(std::span<const SampleRow> rows) {
  const SampleRow& header = rows[0];
  const Rows body = rows.subspan(1);
  // The same shape comes of decimal commas in one column, and of a title above the real header.
  if (header.extent < 2 || header.filled != header.cells.size() || is_spaced(header) ||
      has_names_above_numbers(body)) {
    return false;
  }
  std::set<std::string_view> names;
  for (const SampleRow& row : body) {
    if (row.cells.size() != header.extent + 1 || !names.insert(row.cells[0]).second) return false;
  }
  return std::ranges::any_of(body,
                             [&](const SampleRow& row) { return row.extent > header.extent; });
}

}  // namespace posse::formats
