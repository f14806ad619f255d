#include "formats/placeholders.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <optional>

#include "base/error.hpp"
#include "formats/brace_syntax.hpp"
#include "formats/shell_names.hpp"

namespace posse::formats {
namespace {

using core::Piece;
using Modifier = Piece::Modifier;
using shell::is_digit;
using shell::is_name_byte;

constexpr auto npos = std::string_view::npos;
constexpr std::size_t kMaxColumnsShown = 20;
constexpr std::size_t kMaxNearMissBytes = 64;

/// What a pair of braces holds: pieces, a mistake, or neither if it is ordinary text.
struct Meaning {
  std::vector<Piece> pieces;
  std::string mistake;
  bool by_name = false;

  [[nodiscard]] bool is_text() const { return pieces.empty() && mistake.empty(); }
};

std::pair<std::string_view, Modifier> split_modifier(std::string_view body) {
  const auto without = [&](std::size_t bytes) { return body.substr(0, body.size() - bytes); };
  if (body.ends_with("/.")) return {without(2), Modifier::NameNoExtension};
  if (body.ends_with("//")) return {without(2), Modifier::Folder};
  if (body.ends_with('/')) return {without(1), Modifier::Name};
  if (body.ends_with('.')) return {without(1), Modifier::NoExtension};
  return {body, Modifier::None};
}

Piece input(std::size_t column, Modifier modifier) {
  return {Piece::Kind::Input, modifier, static_cast<std::uint32_t>(column)};
}

/// A name without its letter case and surrounding spaces.
std::string fold(std::string_view name) {
  const std::size_t first = name.find_first_not_of(" \t");
  if (first == npos) return {};
  std::string folded(name.substr(first, name.find_last_not_of(" \t") + 1 - first));
  for (char& c : folded) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return folded;
}

/// The bytes to insert, delete, change or swap to turn `a` into `b`.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

bool is_near_miss(std::string_view typed, std::string_view column) {
  const std::size_t longer = std::max(typed.size(), column.size());
  const std::size_t allowed = longer > 5 ? 2 : 1;
  if (longer < 3 || longer > kMaxNearMissBytes) return false;
  if (longer - std::min(typed.size(), column.size()) > allowed) return false;
  // Punctuation that the name lacks marks code, as in {a,b} or {$name}.
  const bool plausible = std::ranges::all_of(typed, [&](char c) {
    return is_letter_like(c) || c == ' ' || c == '-' || c == '.' || column.find(c) != npos;
  });
  return plausible && edit_distance(typed, column) <= allowed;
}

class Reader {
 public:
  explicit Reader(std::span<const std::string> columns) : columns_(columns) {}

  WordParts read_word(std::string_view word);

  /// Call after the last word, since only a command that uses names puts a number in doubt.
  void check_repetitions() const {
    if (!uses_names_ || repetition_.empty()) return;
    throw bad_input(fmt::format(
        "{{{0}}} after a bracket could be input {0} or a count in a regular expression; for the "
        "count, double the braces: {{{{{0}}}}}. For the input, write its name or {{{1}}}",
        repetition_, *read_position(repetition_) - std::ssize(columns_) - 1));
  }

 private:
  [[nodiscard]] Meaning read(std::string_view before, std::string_view body,
                             std::string_view after) const {
    const auto [name, modifier] = split_modifier(body);
    // No shell gives ${} or ${/.} a meaning, so those are a dollar sign and an input.
    if (before.ends_with('$') && !name.empty()) return {};
    if (body == "#") return {{{.kind = Piece::Kind::TaskNumber}}};
    if (body == "%") return {{{.kind = Piece::Kind::SlotNumber}}};
    if (body.size() > 2 && body.starts_with('=') && body.ends_with('=')) {
      return mistake(body, "is a Perl expression, which Posse does not evaluate");
    }

    const std::optional<std::int64_t> position = name.empty() ? 0 : read_position(name);
    const auto count = static_cast<std::int64_t>(columns_.size());
    if (position && count > 0 && *position >= -count && *position <= count) {
      return at_position(*position, modifier);
    }
    for (const bool exact : {true, false}) {
      Meaning named = by_name(body, body, Modifier::None, exact);
      if (named.is_text()) named = by_name(body, name, modifier, exact);
      named.by_name = true;
      if (!named.is_text()) return named;
    }
    if (count > 0 && is_plus_form(body, after_sed_)) {
      return mistake(body,
                     "is a form of GNU parallel's --plus, which Posse does not have; use the "
                     "shell's, as in 'f={}; echo ${f%.gz}'");
    }
    if (const std::size_t colon = body.find(':');
        colon != npos && is_format_spec(body.substr(colon + 1)) &&
        !by_name(body, body.substr(0, colon), Modifier::None, false).is_text()) {
      return mistake(
          body,
          fmt::format(
              "is not a column: placeholders take no format, so write {{{}}}, or use printf. {}",
              body.substr(0, colon), list()));
    }
    if (!position)
      return unknown_name(body, fold(name), is_foreign(before, body, after, after_sed_));
    if (count == 0) {
      return mistake(body,
                     "stands for an input, but there is none; give inputs with :::, --array, "
                     "--table or standard input");
    }
    return mistake(
        body, fmt::format("is out of range: a task has {} input{}", count, count == 1 ? "" : "s"));
  }

  static Meaning mistake(std::string_view body, std::string_view why) {
    return {{}, fmt::format("{{{0}}} {1}. For literal braces, write {{{{{0}}}}}", body, why)};
  }

  static std::optional<std::int64_t> read_position(std::string_view name) {
    name = name.substr(0, name.find_last_not_of(' ') + 1);
    std::int64_t position = 0;
    const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), position);
    if (error == std::errc::invalid_argument || end != name.data() + name.size()) return {};
    return error == std::errc{} ? position : INT64_MAX;
  }

  [[nodiscard]] Meaning at_position(std::int64_t position, Modifier modifier) const {
    if (position > 0) return {{input(position - 1, modifier)}};
    if (position < 0) return {{input(columns_.size() + position, modifier)}};
    Meaning all;
    for (std::size_t i = 0; i < columns_.size(); ++i) all.pieces.push_back(input(i, modifier));
    return all;
  }

  [[nodiscard]] Meaning by_name(std::string_view body, std::string_view name, Modifier modifier,
                                bool exact) const {
    const std::string folded = fold(name);
    Meaning found;
    for (std::size_t i = 0; i < columns_.size() && !folded.empty(); ++i) {
      if (exact ? columns_[i] != name : fold(columns_[i]) != folded) continue;
      if (!found.pieces.empty()) {
        return mistake(body, fmt::format("could be column {0} or {1}; write {{{0}}} or {{{1}}}",
                                         found.pieces[0].column + 1, i + 1));
      }
      found.pieces.push_back(input(i, modifier));
    }
    return found;
  }

  [[nodiscard]] Meaning unknown_name(std::string_view body, std::string_view name,
                                     bool foreign) const {
    if (name.empty() || is_awk_statement(name)) return {};
    if (std::ranges::all_of(columns_, &std::string::empty)) return {};
    const auto near = std::ranges::find_if(
        columns_, [&](const std::string& column) { return is_near_miss(name, fold(column)); });
    if (near != columns_.end()) {
      return mistake(body, fmt::format("is not a column; did you mean {{{}}}? {}", *near, list()));
    }
    if (body.starts_with(' ') || !looks_like_name(name) || foreign) return {};
    return mistake(body, "is not a column. " + list());
  }

  [[nodiscard]] std::string list() const {
    std::string text = "The columns are ";
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (i == kMaxColumnsShown) return text + fmt::format(" and {} more", columns_.size() - i);
      text += i == 0 ? "" : ", ";
      text += '{' + (columns_[i].empty() ? std::to_string(i + 1) : columns_[i]) + '}';
    }
    return text;
  }

  std::span<const std::string> columns_;
  bool after_sed_ = false;
  bool uses_names_ = false;
  std::string_view repetition_;  ///< The body of a placeholder such as that of `[0-9]{2}`.
};

/// Where `word` first names sed, which alone reads `/data/{n}` as an address and a command.
std::size_t find_sed(std::string_view word) {
  for (std::size_t at = word.find("sed"); at != npos; at = word.find("sed", at + 1)) {
    const std::size_t start = at > 0 && word[at - 1] == 'g' ? at - 1 : at;
    const bool starts = start == 0 || !is_name_byte(word[start - 1]);
    if (starts && (at + 3 == word.size() || shell::is_any(word[at + 3], " \t"))) return at;
  }
  return npos;
}

WordParts Reader::read_word(std::string_view word) {
  const std::size_t sed = find_sed(word);
  WordParts parts(1);
  std::size_t done = 0;
  for (std::size_t open = word.find('{'); open != npos; open = word.find('{', open + 1)) {
    const std::size_t close = word.find_first_of("{}", open + 1);
    if (close == npos || word[close] != '}') continue;
    const std::string_view before = word.substr(0, open);
    const std::string_view after = word.substr(close + 1);
    const std::string_view body = word.substr(open + 1, close - open - 1);
    after_sed_ = after_sed_ || sed < open;
    const Meaning meaning = read(before, body, after);
    if (meaning.is_text()) continue;

    if (before.ends_with('{') && after.starts_with('}')) {
      append_text(parts.back(), word.substr(done, open - 1 - done));
      append_text(parts.back(), word.substr(open, close + 1 - open));
      done = close + 2;
      continue;
    }
    if (!meaning.mistake.empty()) throw bad_input(meaning.mistake);
    uses_names_ = uses_names_ || meaning.by_name;
    if ((before.ends_with(']') || before.ends_with(')')) && !meaning.by_name && !body.empty() &&
        body[0] != '0' && std::ranges::all_of(body, is_digit)) {
      repetition_ = body;
    }
    append_text(parts.back(), word.substr(done, open - done));
    for (const Piece& piece : meaning.pieces) {
      if (&piece != meaning.pieces.data()) parts.emplace_back();
      parts.back().push_back(piece);
    }
    if (parts.size() > shell::kMaxPlaceholders) throw shell::too_many_placeholders();
    done = close + 1;
  }
  append_text(parts.back(), word.substr(done));
  after_sed_ = after_sed_ || sed != npos;
  return parts;
}

}  // namespace

std::vector<WordParts> find_placeholders(std::span<const std::string> words,
                                         std::span<const std::string> columns) {
  Reader reader(columns);
  std::vector<WordParts> found;
  std::size_t parts = 0;
  for (const std::string& word : words) {
    found.push_back(reader.read_word(word));
    parts += found.back().size() - 1;
    if (parts > shell::kMaxPlaceholders) throw shell::too_many_placeholders();
  }
  reader.check_repetitions();
  return found;
}

void append_text(core::Word& word, std::string_view text) {
  if (text.empty()) return;
  if (word.empty() || word.back().kind != Piece::Kind::Text) word.emplace_back();
  word.back().text += text;
}

}  // namespace posse::formats
