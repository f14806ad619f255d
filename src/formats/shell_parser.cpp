#include "formats/shell_parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "formats/shell_names.hpp"

namespace posse::formats::shell {
namespace {

bool is_placeholder(const Atom& atom) {
  return atom.code == Atom::kInput || atom.code == Atom::kNumber;
}

bool is_quote(const Atom& atom) { return is_any(atom.code, "'\"\\"); }

Error too_deep() {
  return bad_input(fmt::format(
      "the command is nested too deeply (the limits are {} levels of brackets and {} of scripts "
      "or backticks); move it into a script file",
      kMaxNesting, kMaxScriptNesting));
}

}  // namespace

Parser::Parser(Analysis& analysis, std::span<const Atom> text, Context context)
    : analysis_(analysis),
      flow_(analysis.flow),
      source_(analysis.source),
      text_(text),
      context_(std::move(context)) {}

Outline Parser::parse() {
  if (++context_.script_nesting > kMaxScriptNesting) throw too_deep();
  // Were an enclosing script's reference left in place, it would expand into this one as code.
  for (const Atom& atom : text_) {
    if (atom.code == Atom::kInput) source_.forget(atom);
  }
  list();
  if (peek() != kEnd) unexpected();
  return std::move(outline_);
}

Parser::Nested::Nested(Parser& parser) : parser_(parser), saved_(parser.context_) {
  if (++parser.context_.nesting > kMaxNesting) throw too_deep();
}

bool Parser::sees(std::string_view bytes) const {
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (peek(i) != bytes[i]) return false;
  }
  return true;
}

bool Parser::sees_keyword(std::string_view keyword) const {
  const std::size_t size = keyword.size();
  return sees(keyword) && (at_word_end(size) || (peek(size) == '\\' && peek(size + 1) == '\n'));
}

bool Parser::at_word_end(std::size_t ahead) const {
  if (is_any(peek(ahead), "<>")) return peek(ahead + 1) != '(';
  return peek(ahead) == kEnd || is_any(peek(ahead), " \t\n;&|()");
}

std::string Parser::peek_name() const {
  std::string name;
  if (is_digit(peek())) return name;
  while (is_name_byte(peek(name.size()))) name += static_cast<char>(peek(name.size()));
  return name;
}

bool Parser::take(std::string_view bytes) {
  if (!sees(bytes)) return false;
  at_ += bytes.size();
  return true;
}

bool Parser::take_keyword(std::string_view keyword) {
  skip_blanks();
  return sees_keyword(keyword) && take(keyword);
}

void Parser::expect(std::string_view token) {
  skip_blanks();
  if (token == ")" ? take(token) : take_keyword(token)) return;
  if (peek() == kEnd) fail(fmt::format("'{}' is missing", token));
  unexpected();
}

void Parser::skip_blanks() {
  while (take(" ") || take("\t") || take("\\\n")) continue;
  if (peek() != '#') return;
  for (; peek() != kEnd && peek() != '\n'; ++at_) {
    if (is_input(0)) source_.refer(text_[at_], Quoting::Comment);
  }
}

void Parser::skip_lines() {
  for (skip_blanks(); take("\n"); skip_blanks()) {
    for (const Document& document : std::exchange(documents_, {})) read_document(document);
  }
}

void Parser::fail(std::string_view problem) const {
  const auto line = 1 + std::ranges::count(text_.first(at_), '\n', &Atom::code);
  throw SyntaxError(fmt::format(
      "the command has a shell syntax error on line {}: {}. Correct it, or give the command as "
      "separate words to run it without a shell",
      line, problem));
}

void Parser::unexpected() const {
  if (peek() == kEnd) fail("it ends too early");
  std::string token;
  for (std::size_t i = 0; i < 20 && peek(i) != kEnd && !is_any(peek(i), " \t\n"); ++i) {
    token += peek(i) < Atom::kInput ? std::string(1, static_cast<char>(peek(i))) : "{}";
  }
  fail(token.empty() ? "the line ends too early" : fmt::format("'{}' is unexpected", token));
}

bool Parser::redirection() {
  std::size_t prefix = 0;
  while (is_digit(peek(prefix))) ++prefix;
  if (peek() == '{') {
    for (prefix = 1; is_name_byte(peek(prefix));) ++prefix;
    if (peek(prefix++) != '}') return false;
  }
  const bool both = prefix == 0 && sees("&>");
  if (!both && !(is_any(peek(prefix), "<>") && at_word_end(prefix))) return false;
  const bool of_output = prefix == 0 || (prefix == 1 && peek() == '1');
  at_ += both ? 1 : prefix;

  std::string_view kind;
  for (const char* known : {"<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">"}) {
    if (kind.empty() && take(known)) kind = known;
  }
  skip_blanks();
  const std::size_t start = at_;
  Word target = word(Place::Single);
  if (kind == "<<<") {
    flow_.copy(context_.input, target.flow);
  } else if (kind == "<") {
    flow_.copy(context_.input, target.contents);
  } else if (of_output && listed("> >> >|", kind)) {
    flow_.copy(analysis_.file(target), context_.output);
  } else if (kind == ">&") {
    flow_.forbid(target.flow, "bash expands the word after >& twice; write > {} 2>&1");
  } else if (kind.starts_with("<<")) {
    const std::span<const Atom> typed = text_.subspan(start, at_ - start);
    if (std::ranges::any_of(typed, is_placeholder)) {
      throw refused("a placeholder cannot mark the end of a here-document; use a word such as EOF");
    }
    documents_.push_back({std::move(target), typed, kind == "<<-", context_.input});
  }
  return true;
}

void Parser::read_document(const Document& document) {
  const bool quoted = std::ranges::any_of(document.typed, is_quote);
  // Nothing in a delimiter is expanded, so an unquoted one stands as typed.
  const std::span<const Atom> delimiter = quoted ? document.delimiter.value : document.typed;
  const std::size_t start = at_;
  std::size_t end = text_.size();
  while (peek() != kEnd && end == text_.size()) {
    const std::size_t line = at_;
    while (document.strips_tabs && take("\t")) continue;
    const std::size_t first = at_;
    while (peek() != kEnd && peek() != '\n') {
      at_ += !quoted && peek() == '\\' && peek(1) != kEnd ? 2 : 1;
    }
    if (std::ranges::equal(text_.subspan(first, at_ - first), delimiter, {}, &Atom::code,
                           &Atom::code)) {
      end = line;
    }
    take("\n");
  }

  const std::span<const Atom> body = text_.subspan(start, end - start);
  if (quoted) return quoted_document(document, body);
  Parser inner(analysis_, body, context_);
  Word contents(flow_);
  while (inner.peek() != kEnd) inner.quoted_part(contents, Quoting::Document);
  flow_.copy(document.reader, contents.flow);
  adopt(inner.outline_);
}

// Nothing expands in <<'EOF', so it becomes <<EOF with its special characters escaped.
void Parser::quoted_document(const Document& document, std::span<const Atom> body) {
  if (std::ranges::count(body, Atom::kInput, &Atom::code) == 0) return;
  const std::string& name = document.delimiter.text;
  if (name.empty() || name[0] == '-' ||
      !std::ranges::all_of(name, [](char c) { return is_name_byte(c) || is_any(c, "-.+%@:"); }) ||
      std::ranges::count(document.typed, '$', &Atom::code) > 0) {
    throw refused(
        "a here-document that holds a placeholder must end with a plain word such as EOF");
  }
  for (const Atom& atom : document.typed) {
    if (is_quote(atom)) source_.replace(atom, "");
  }
  for (const Atom& atom : body) {
    if (is_any(atom.code, "\\$`")) source_.replace(atom, {'\\', static_cast<char>(atom.code)});
    if (atom.code != Atom::kInput) continue;
    source_.refer(atom, Quoting::Document);
    flow_.copy(document.reader, flow_.input(atom.begin));
  }
}

}  // namespace posse::formats::shell
