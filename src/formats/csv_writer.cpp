#include "formats/csv_writer.hpp"

#include <algorithm>
#include <charconv>
#include <string_view>

namespace posse::formats {
namespace {

// Includes -inf and -Infinity: they can call nothing, and data frames read them as numbers.
bool is_unsigned_number(std::string_view text) {
  if (text.empty() || text.starts_with('-') || text.ends_with(')')) return false;
  double value = 0;
  const char* const end = text.data() + text.size();
  return std::from_chars(text.data(), end, value).ptr == end;
}

bool would_run_as_formula(std::string_view cell) {
  if (cell.empty()) return false;
  if (cell[0] == '+' || cell[0] == '-') return !is_unsigned_number(cell.substr(1));
  return cell[0] == '=' || cell[0] == '@' || cell[0] == '\t' || cell[0] == '\r';
}

bool needs_quotes(std::string_view cell) {
  return std::ranges::any_of(cell,
                             [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; });
}

}  // namespace

void append_csv_row(std::span<const std::string> cells, std::string& out) {
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) out += ',';
    // A lone empty cell would be a blank line, which readers skip.
    const bool quoted = needs_quotes(cell) || (cell.empty() && cells.size() == 1);
    if (quoted) out += '"';
    if (would_run_as_formula(cell)) out += '\'';
    if (!quoted) {
      out += cell;
      continue;
    }
    for (const char c : cell) out.append(c == '"' ? 2 : 1, c);
    out += '"';
  }
  out += '\n';
}

}  // namespace posse::formats
