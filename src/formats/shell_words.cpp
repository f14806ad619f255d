#include "formats/shell_names.hpp"
#include "formats/shell_parser.hpp"

namespace posse::formats::shell {
namespace {

int digit_value(int c, int base) {
  const int letter = c | 0x20;
  const bool hex = c < Atom::kInput && letter >= 'a' && letter <= 'f';
  const int value = is_digit(c) ? c - '0' : hex ? letter - 'a' + 10 : base;
  return value < base ? value : -1;
}

std::string_view escapable_in(Quoting quoting) {
  if (quoting == Quoting::Document) return "\\$`";
  return quoting == Quoting::Parameter ? "\\$`\"}" : "\\$`\"";
}

}  // namespace

Word Parser::word(Place place) {
  if (peek() == kEnd || (at_word_end() && !(place == Place::Regex && peek() == '('))) unexpected();
  Word result(flow_);
  result.first = text_[at_];
  read_word(result, place);
  return result;
}

void Parser::read_word(Word& word, Place place) {
  int groups = 0;  // Parentheses of a regular expression or of a pattern such as @(a|b).
  for (int previous = kEnd; peek() != kEnd;) {
    const int c = peek();
    if (c == '(' && (groups > 0 || place == Place::Regex || is_any(previous, "?*+@!"))) {
      ++groups;
      word.pattern = true;
    } else if (c == ')' && groups > 0) {
      --groups;
    } else if (groups == 0 && at_word_end() && !(place == Place::Regex && c == '|')) {
      break;
    }
    previous = c;

    if (c == Atom::kGap && place == Place::Argument) {
      word.splits = true;
      source_.replace(text_[at_], " ");
      word.push(text_[at_++].unquoted(Quoting::Bare), flow_);
    } else if (is_any(c, "<>") && peek(1) == '(') {
      const std::size_t start = at_;
      at_ += 2;
      substitution(c == '<' ? context_.input : context_.output, word.contents);
      unknown(word, start);
    } else {
      if (c == '{') check_brace_range();
      const bool closes_set = c == ']' && word.text.find('[') != std::string::npos;
      if (is_any(c, "*?{") || closes_set || (c == '~' && word.value.empty())) word.pattern = true;
      unquoted_part(word);
    }
  }
  // Digits just before < or > would name a file descriptor.
  if (at_ > 0 && text_[at_ - 1].code == Atom::kNumber && is_any(peek(), "<>")) {
    source_.replace(text_[at_], {' ', static_cast<char>(peek())});
  }
}

void Parser::unquoted_part(Word& word) {
  switch (peek()) {
    case '\'':
      return single_quotes(word);
    case '"':
      return double_quotes(word);
    default:
      return quoted_part(word, Quoting::Bare);
  }
}

void Parser::quoted_part(Word& word, Quoting quoting) {
  switch (peek()) {
    case '\\':
      return backslash(word, quoting);
    case '$':
      return dollar(word, quoting);
    case '`':
      return backticks(word, quoting);
    default:
      return literal(word, quoting);
  }
}

void Parser::literal(Word& word, Quoting quoting) {
  const Atom& atom = text_[at_++];
  if (atom.code == Atom::kInput) source_.refer(atom, quoting);
  if (atom.code == Atom::kGap) source_.replace(atom, escape(" ", quoting));
  word.push(atom.unquoted(quoting), flow_);
}

void Parser::backslash(Word& word, Quoting quoting) {
  if (take("\\\n")) return;
  const bool bare = quoting == Quoting::Bare;
  if (is_input(1)) {
    // Left alone, it would escape the first character of the reference.
    source_.replace(text_[at_], bare ? "" : "\\\\");
    if (bare) {
      ++at_;
      return;
    }
  } else if (bare && peek(1) == kEnd) {
    fail("it ends with a backslash");
  } else if (bare || is_any(peek(1), escapable_in(quoting))) {
    Atom atom = text_[at_ + 1].unquoted(quoting);
    if (atom.code < Atom::kInput) atom.begin = text_[at_].begin;
    word.push(atom, flow_);
    at_ += 2;
    return;
  }
  literal(word, quoting);
}

void Parser::single_quotes(Word& word) {
  for (++at_; !take("'"); literal(word, Quoting::Single)) {
    if (peek() == kEnd) fail("a single quote is not closed");
  }
}

void Parser::double_quotes(Word& word) {
  for (++at_; !take("\""); quoted_part(word, Quoting::Double)) {
    if (peek() == kEnd) fail("a double quote is not closed");
  }
}

void Parser::ansi_quotes(Word& word) {
  constexpr std::string_view kLetters = "abeEfnrtv\\'\"?";
  constexpr std::string_view kMeanings = "\a\b\x1b\x1b\f\n\r\t\v\\'\"?";
  for (at_ += 2; !take("'");) {
    if (peek() == kEnd) fail("a single quote is not closed");
    const int letter = peek(1);
    if (peek() == '\\' && is_input(1)) source_.replace(text_[at_], "\\\\");
    if (peek() != '\\' ||
        !(is_any(letter, kLetters) || is_any(letter, "xuU") || digit_value(letter, 8) >= 0)) {
      literal(word, Quoting::Ansi);
      continue;
    }
    Atom atom = text_[at_++].unquoted(Quoting::Ansi);
    if (is_any(letter, kLetters)) {
      atom.code = static_cast<unsigned char>(kMeanings[kLetters.find(static_cast<char>(letter))]);
      ++at_;
    } else {
      const int base = is_digit(letter) ? 8 : 16;
      int digits = base == 8 ? 3 : letter == 'x' ? 2 : letter == 'u' ? 4 : 8;
      if (base == 16) ++at_;
      std::int64_t value = 0;
      for (; digits > 0 && digit_value(peek(), base) >= 0; --digits, ++at_) {
        value = value * base + digit_value(peek(), base);
      }
      atom.code = value > 0 && value < 0x80 ? static_cast<int>(value) : Atom::kUnknown;
    }
    atom.end = text_[at_ - 1].end;
    word.push(atom, flow_);
  }
}

// Bash expands {1..9} before variables, so a range with an input would silently stay as text.
void Parser::check_brace_range() const {
  bool dots = false;
  bool input = false;
  std::size_t i = 1;
  for (; is_name_byte(peek(i)) || is_any(peek(i), ".-") || peek(i) >= Atom::kInput; ++i) {
    dots = dots || (peek(i) == '.' && peek(i + 1) == '.');
    input = input || is_input(i);
  }
  if (dots && input && peek(i) == '}') {
    throw refused("a brace range cannot take an input; write $(seq 1 {})");
  }
}

}  // namespace posse::formats::shell
