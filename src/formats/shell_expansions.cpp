#include <utility>

#include "formats/shell_names.hpp"
#include "formats/shell_parser.hpp"

namespace posse::formats::shell {
namespace {

constexpr std::string_view kSpecialParameters = "@*#?-$!";

}  // namespace

void Parser::dollar(Word& word, Quoting quoting) {
  const bool bare = quoting == Quoting::Bare;
  if (bare && peek(1) == '\'') return ansi_quotes(word);
  if (bare && peek(1) == '"') {
    ++at_;
    return double_quotes(word);
  }
  if (!is_name_byte(peek(1)) && !is_any(peek(1), "({[") && !is_any(peek(1), kSpecialParameters)) {
    if (is_input(1)) source_.replace(text_[at_], "\\$");
    return literal(word, quoting);
  }

  const Nested nested(*this);
  const std::size_t start = at_++;
  const bool braced = take("{");
  if (const std::string name = peek_name();
      !name.empty() && (!braced || peek(name.size()) == '}')) {
    analysis_.plain_variables[text_[start].begin] = name;
  }
  if (braced) {
    braced_parameter(word, quoting);
  } else if (take("[")) {
    arithmetic('[', ']');
  } else if (peek() != '(') {
    plain_parameter(word);
  } else if (!take_arithmetic()) {
    ++at_;
    substitution(context_.input, word.expansions);
  }
  unknown(word, start);
}

void Parser::unknown(Word& word, std::size_t start) {
  word.push({Atom::kUnknown, text_[start].begin, text_[at_ - 1].end}, flow_);
}

Flow::Node Parser::variable(Word& word, const std::string& name) {
  if (name == "SHELL" || name == "BASH") word.names_shell = true;
  if (name == "@" || name == "*") return analysis_.parameter(context_.scope, "@");
  if (name.empty() || !is_digit(name[0])) return flow_.variable(name);
  const Flow::Node node = analysis_.parameter(context_.scope, name);
  flow_.copy(node, analysis_.parameter(context_.scope, "shifted"));
  return node;
}

void Parser::plain_parameter(Word& word) {
  std::string name = peek_name();
  if (name.empty()) {
    name = static_cast<char>(peek());
  } else if (is_input(name.size()) || peek(name.size()) == Atom::kNumber) {
    // A task's number, or an input in a preview, must not lengthen the name.
    source_.replace(text_[at_ - 1], "${");
    source_.replace(text_[at_ + name.size() - 1], {name.back(), '}'});
  }
  at_ += name.size();
  flow_.copy(word.expansions, variable(word, name));
}

void Parser::braced_parameter(Word& word, Quoting quoting) {
  const bool length = peek(1) != '}' && take("#");
  const bool indirect = peek(1) != '}' && take("!");
  std::string name;
  for (; is_name_byte(peek()) || peek() == Atom::kNumber; ++at_) {
    name += peek() == Atom::kNumber ? '0' : static_cast<char>(peek());
  }
  if (name.empty() && is_any(peek(), kSpecialParameters))
    name = static_cast<char>(text_[at_++].code);
  if (is_input(0)) analysis_.use_as_name(flow_.input(text_[at_].begin));

  const Flow::Node node = variable(word, name);
  // ${!a[@]} and ${!prefix*} list names; they do not follow one.
  if (indirect && !sees("[@]") && !sees("[*]") && !sees("*}") && !sees("@}")) {
    analysis_.use_as_name(node);
  }
  if (take("[")) subscript(name);
  parameter_operation(word, length ? flow_.add() : node, quoting);
}

void Parser::parameter_operation(Word& word, Flow::Node variable, Quoting quoting) {
  const bool colon = take(":");
  if (is_any(peek(), "-=?+")) {
    const int operation = text_[at_++].code;
    const bool quoted = quoting == Quoting::Double || quoting == Quoting::Document;
    const Word alternative = parameter_word(quoted ? Quoting::Parameter : quoting);
    if (operation == '=') flow_.copy(variable, alternative.flow);
    if (operation != '+') flow_.copy(word.expansions, variable);
    if (operation != '?') flow_.copy(word.expansions, alternative.flow);
  } else if (colon) {
    arithmetic('{', '}');
    flow_.derive(word.expansions, variable);
  } else if (take("}")) {
    flow_.copy(word.expansions, variable);
  } else if (take("@P}")) {
    flow_.forbid(variable, "${name@P} would run an input as shell code; leave out the @P");
  } else if (!take("@Q}")) {
    // Quotes in a pattern count even if the whole expansion stands in double quotes.
    const bool replaces = peek() == '/';
    const Word patterns = parameter_word(Quoting::Bare);
    flow_.derive(word.expansions, variable);
    if (replaces) flow_.derive(word.expansions, patterns.flow);
  }
}

Word Parser::parameter_word(Quoting quoting) {
  Word result(flow_);
  while (!take("}")) {
    if (peek() == kEnd) fail("a ${ is not closed");
    if (quoting == Quoting::Bare || peek() == '"') {
      unquoted_part(result);
    } else {
      quoted_part(result, quoting);
    }
  }
  return result;
}

void Parser::substitution(Flow::Node input, Flow::Node output) {
  const Nested nested(*this);
  context_.input = input;
  context_.output = output;
  std::vector<Document> waiting = std::exchange(documents_, {});
  const std::size_t first_step = outline_.steps.size();
  list();
  expect(")");
  doubt_from(first_step);
  for (Document& document : documents_) waiting.push_back(std::move(document));
  documents_ = std::move(waiting);
}

void Parser::backticks(Word& word, Quoting quoting) {
  const std::string_view escapable = quoting == Quoting::Double ? "\\$`\"" : "\\$`";
  const std::size_t start = at_++;
  Text script;
  for (; !take("`"); ++at_) {
    if (peek() == kEnd) fail("a backtick is not closed");
    const std::uint32_t begin = text_[at_].begin;
    if (peek() == '\\' && is_any(peek(1), escapable)) ++at_;
    script.push_back(text_[at_].unquoted(Quoting::Backticks));
    script.back().begin = begin;
  }
  Context inner = context_;
  inner.output = word.expansions;
  adopt(Parser(analysis_, script, inner).parse());
  unknown(word, start);
}

void Parser::adopt(const Outline& inner) {
  for (const Outline::Step& step : inner.steps) outline_.steps.push_back({step.program});
  for (const Outline::Pipeline& found : inner.pipelines) outline_.pipelines.push_back(found);
}

void Parser::subscript(const std::string& array) {
  if (!analysis_.associative_arrays.contains(array)) return arithmetic('[', ']');
  Word key(flow_);
  for (; !take("]"); unquoted_part(key)) {
    if (peek() == kEnd) fail("a [ is not closed");
  }
}

void Parser::arithmetic(char open, char close) {
  Word expression(flow_);
  for (int depth = 0; depth > 0 || peek() != close; quoted_part(expression, Quoting::Double)) {
    if (peek() == kEnd) fail(std::string("a ") + open + " is not closed");
    if (peek() == open) ++depth;
    if (peek() == close) --depth;
  }
  ++at_;
  analysis_.evaluate(expression);
}

// As in bash, (( opens arithmetic only if it closes with )), and is otherwise two subshells.
bool Parser::take_arithmetic() {
  if (!sees("((")) return false;
  const std::size_t inner = closing(1, '(', ')');
  if (inner == 0 || peek(inner + 1) != ')') return false;
  at_ += 2;
  arithmetic('(', ')');
  if (!take(")")) unexpected();
  return true;
}

std::size_t Parser::closing(std::size_t ahead, char open, char close) const {
  int depth = 0;
  int quote = 0;
  for (std::size_t i = ahead; peek(i) != kEnd; ++i) {
    const int c = peek(i);
    if (c == '\\' && quote != '\'') {
      ++i;
    } else if (quote != 0) {
      if (c == quote) quote = 0;
    } else if (is_any(c, "'\"`")) {
      quote = c;
    } else if (c == open && ++depth > kMaxNesting) {
      break;
    } else if (c == close && --depth == 0) {
      return i;
    }
  }
  return 0;
}

}  // namespace posse::formats::shell
