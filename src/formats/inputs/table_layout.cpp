#include "formats/inputs/table_layout.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <unordered_set>

#include "base/error.hpp"
#include "formats/inputs/table_header.hpp"
#include "formats/inputs/table_sample.hpp"

namespace posse::formats {
namespace {

std::string at(const TableStart& start, std::uint64_t line, std::string_view message) {
  return fmt::format("{}, line {}: {}", start.name, line, message);
}

void refuse_other_formats(const TableStart& start) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kFormats = {{
      {"PK\x03\x04", "this is an .xlsx or .ods workbook, or a zip file; save the sheet as CSV"},
      {"\xD0\xCF\x11\xE0", "this is an .xls workbook; save the sheet as CSV"},
      {"\x1F\x8B", "this is compressed with gzip; unpack it, as in --table <(zcat FILE)"},
      {"```", "this is a Markdown code fence; remove the ``` lines around the table"},
  }};
  for (const auto& [signature, message] : kFormats) {
    if (start.text.starts_with(signature)) throw bad_input(at(start, 1, message));
  }
  // A stray NUL in text is left to the row that holds it, which can name its line.
  if (start.text.find('\0') != std::string_view::npos &&
      std::ranges::any_of(start.text, [](char c) { return c > '\0' && c < '\a'; })) {
    throw bad_input(at(start, 1, "this is binary, not text; save the table as CSV in UTF-8"));
  }
}

// Takes Excel's "sep=;" off the text. Its line ending stays, and reads as a blank line.
std::optional<char> take_declared_separator(TableStart& start) {
  const std::string_view line = start.text.substr(0, start.text.find_first_of("\r\n"));
  const std::size_t quotes = line.starts_with('"') ? 1 : 0;
  const std::string_view rest = line.substr(quotes);
  if (rest.size() < 5 || ::strncasecmp(rest.data(), "sep=", 4) != 0) return std::nullopt;
  const char separator = rest[4];
  const std::string padding = {separator, '"', ' '};
  if (separator == '"' || rest.find_first_not_of(padding, 4) != std::string_view::npos) {
    return std::nullopt;
  }
  start.text.remove_prefix(line.size());
  return separator;
}

bool is_named_tsv(const std::string& name) {
  return name.size() >= 4 && ::strcasecmp(&name[name.size() - 4], ".tsv") == 0;
}

// What the table would be, given one separator.
struct Reading {
  Reading(const TableStart& start, char separator_to_try)
      : separator(separator_to_try),
        sample(start, {separator, true}),
        choice(find_header(sample.rows)) {}

  [[nodiscard]] bool has_header() const { return choice.index < sample.rows.size(); }
  [[nodiscard]] const SampleRow& header() const { return sample.rows[choice.index]; }
  [[nodiscard]] std::span<const SampleRow> body() const {
    return std::span(sample.rows).subspan(choice.index + 1);
  }
  [[nodiscard]] bool splits_header() const { return has_header() && header().cells.size() > 1; }

  // Lower is better: first the rows that the separator leaves unexplained, then the uneven ones.
  [[nodiscard]] std::tuple<std::size_t, bool, std::size_t> misfit() const {
    std::size_t unexplained = choice.index + (sample.error ? 1 : 0);
    std::size_t uneven = 0;
    for (const SampleRow& row : body()) {
      if (row.cells.size() == 1) ++unexplained;
      if (row.cells.size() != header().cells.size()) ++uneven;
    }
    return {unexplained, header().extent == 1, uneven};
  }

  char separator;
  TableSample sample;
  HeaderChoice choice;
};

Reading best_reading(const TableStart& start) {
  const bool tsv = is_named_tsv(start.name);
  std::vector<Reading> readings;
  for (const char separator : {'\t', ',', ';', '|'}) {
    Reading reading(start, separator);
    // The values in a TSV file of one column may be full of commas.
    if (tsv && separator != '\t' && reading.choice.index > 0) continue;
    if (reading.splits_header()) readings.push_back(std::move(reading));
  }
  if (readings.empty()) return {start, tsv ? '\t' : ','};

  const auto best = std::ranges::min_element(readings, {}, &Reading::misfit);
  const auto rival = std::find_if(best + 1, readings.end(), [&](const Reading& other) {
    return other.misfit() == best->misfit();
  });
  // Names and values often hold punctuation, but hardly ever a tab, so a tab wins a tie.
  if (rival != readings.end() && best->separator != '\t' && !best->body().empty()) {
    throw bad_input(at(start, best->header().line,
                       fmt::format("cannot tell whether '{0}' or '{1}' separates the columns; add "
                                   "a first line that says sep={0} or sep={1}",
                                   best->separator, rival->separator)));
  }
  return std::move(*best);
}

// "a, b" above "1, 2" is a way of typing the separator. A space in the rows alone is data.
bool has_spaced_separators(const TableStart& start, const Reading& reading) {
  const TableSample exact(start, {reading.separator, false});
  const auto header = std::ranges::find(exact.rows, reading.header().line, &SampleRow::line);
  // Only spaces outside quotes can make the exact reading fail where the trimmed one did not.
  if (header == exact.rows.end()) return true;
  if (header->extent < 2 || header->cells[0].starts_with(' ')) return false;
  const auto spaced = [](const std::string& cell) { return cell.starts_with(' '); };
  if (!std::all_of(&header->cells[1], header->cells.data() + header->extent, spaced)) return false;
  const auto row = header + 1;
  return row != exact.rows.end() && std::any_of(row->cells.begin() + 1, row->cells.end(), spaced);
}

std::vector<std::string> column_names(const TableStart& start, const SampleRow& header) {
  std::vector<std::string> names;
  std::unordered_set<std::string_view> seen;
  for (const std::string& cell : std::span(header.cells).first(header.extent)) {
    const bool marked = names.empty() && cell.starts_with("# ");
    const std::string_view name = trimmed(std::string_view(cell).substr(marked ? 2 : 0));
    if (!name.empty() && !seen.insert(name).second) {
      throw bad_input(
          at(start, header.line,
             fmt::format("the header has two columns named '{}'; rename one of them", name)));
    }
    names.emplace_back(name);
  }
  return names;
}

bool starts_with_units(std::span<const SampleRow> body) {
  if (body.size() < 2 || body[0].numbers > 0 || body[1].numbers == 0) return false;
  return (is_blank(body[0].cells[0]) && !is_blank(body[1].cells[0])) ||
         std::ranges::any_of(body[0].cells, [](const std::string& cell) {
           return cell.starts_with('(') || cell.starts_with('[');
         });
}

// Throws where the header is a toss-up, and says what it took where it is merely likely.
std::vector<std::string> review_header(const TableStart& start, const Reading& reading) {
  const SampleRow& header = reading.header();
  const auto body = reading.body();
  const auto skipped = std::span(reading.sample.rows).first(reading.choice.index);
  const auto note = std::ranges::find_if_not(skipped, &SampleRow::is_comment);
  if (reading.choice.rivalled) {
    throw bad_input(
        at(start, skipped.back().line,
           fmt::format("cannot tell whether this is a note or the header, as it has as many cells "
                       "as line {}; start a note with '##', or remove the '#' from a header",
                       header.line)));
  }
  if (reading.choice.doubtful) {
    throw bad_input(at(
        start, note->line,
        fmt::format("cannot tell whether this is a title or the name of the only column, as line "
                    "{} has more cells; start a title with '# ', or quote the cells that hold '{}'",
                    header.line, reading.separator)));
  }

  std::vector<std::string> notices;
  if (!skipped.empty()) {
    notices.push_back(
        at(start, header.line, "taken as the header; the lines above it are skipped as notes"));
  }
  if (body.size() > 1 && body[0].after_blank_line && !body[1].after_blank_line &&
      body[0].numbers == 0 && skipped.empty()) {
    if (header.extent == 1 && header.is_prose()) {
      throw bad_input(at(start, header.line,
                         "cannot tell whether this is a title or the header; start a title with "
                         "'# ', or remove the blank line below a header"));
    }
    notices.push_back(
        at(start, header.line, "taken as the header; if it is a title, start it with '# '"));
  }
  if (header.numbers == header.filled) {
    notices.push_back(at(start, header.line,
                         "taken as the header, so it gets no task; if it is data, add a line of "
                         "column names above it"));
  }
  if (starts_with_units(body)) {
    notices.push_back(
        at(start, body[0].line, "this looks like a row of units, and gets a task like any other"));
  }
  return notices;
}

}  // namespace

std::optional<TableLayout> find_layout(const std::string& name, std::string_view text,
                                       bool complete) {
  TableStart start{name, text, complete};
  refuse_other_formats(start);
  const std::optional<char> declared = take_declared_separator(start);
  const Reading reading = declared ? Reading(start, *declared) : best_reading(start);

  if (!reading.has_header()) {
    if (reading.sample.error) std::rethrow_exception(reading.sample.error);
    if (!complete) return std::nullopt;
    return TableLayout{.body_offset = text.size(), .notices = {name + " has no header or rows"}};
  }
  // A wider last row may yet turn out to be the header, and a header needs a row to vouch for it.
  const bool unsettled = reading.body().empty() ||
                         (reading.header().extent == 1 && reading.sample.rows.back().filled > 1 &&
                          reading.body().size() == 1);
  const bool short_header =
      omits_row_names(std::span(reading.sample.rows).subspan(reading.choice.index));
  // One long row is more likely a mistake, unless the header is quoted as R quotes it.
  const bool row_names = short_header && (reading.body().size() > 1 || start.text.starts_with('"'));
  if ((unsettled || short_header != row_names) && !complete && !reading.sample.error) {
    return std::nullopt;
  }

  const SampleRow& header = reading.header();
  const std::size_t header_end = text.size() - start.text.size() + header.next_offset;
  const bool is_last = header_end == text.size() && complete;
  TableLayout layout{.dialect = {reading.separator, has_spaced_separators(start, reading)},
                     .names = column_names(start, header),
                     .omits_row_names = row_names,
                     .header_line = header.line,
                     .body_offset = is_last ? header_end : header_end - 1,
                     .body_line = header.next_line - 1,
                     .notices = review_header(start, reading)};
  if (row_names) {
    layout.names.emplace(layout.names.begin());
    layout.notices.push_back(
        at(start, header.line,
           "the header is one cell short, so the first column is taken as row names"));
  }
  return layout;
}

}  // namespace posse::formats
