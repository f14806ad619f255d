#include "formats/shell_names.hpp"
#include "formats/shell_parser.hpp"
#include "formats/shell_programs.hpp"

namespace posse::formats::shell {

void Parser::list() {
  for (skip_lines(); peek() != kEnd && peek() != ')' && !sees(";;") && !sees(";&"); skip_lines()) {
    for (const char* closer : {"then", "elif", "else", "fi", "do", "done", "esac", "}"}) {
      if (sees_keyword(closer)) return;
    }
    and_or();
    if (sees(";;") || sees(";&") || !(take(";") || take("&") || peek() == '\n')) return;
  }
}

void Parser::and_or() {
  const std::size_t first = outline_.steps.size();
  pipeline();
  std::size_t uncertain = outline_.steps.size();
  bool plain = true;
  while (sees("&&") || sees("||")) {
    if (sees("||")) uncertain = first;
    plain = plain && sees("&&");
    at_ += 2;
    skip_lines();
    plain = plain && !sees_keyword("!");
    pipeline();
  }
  // A script that ends in `a && b` succeeds only by running both.
  if (!plain || !at_script_end()) doubt_from(uncertain);
}

bool Parser::at_script_end() const {
  std::size_t ahead = 0;
  while (is_any(peek(ahead), " \t\n;")) ++ahead;
  return peek(ahead) == kEnd;
}

void Parser::doubt_from(std::size_t step) {
  for (; step < outline_.steps.size(); ++step) outline_.steps[step].certain = false;
}

void Parser::pipeline() {
  bool prefixed = false;
  while (take_keyword("!") || take_keyword("time") || (prefixed && take_keyword("-p"))) {
    prefixed = true;
  }
  if (prefixed && (peek() == kEnd || is_any(peek(), ";\n"))) return;

  const Nested nested(*this);
  const Flow::Node output = context_.output;
  const std::size_t first = at_;
  const std::size_t first_step = outline_.steps.size();
  Flow::Node previous = context_.input;
  int stages = 0;
  while (true) {
    context_.input = flow_.add();
    context_.output = flow_.add();
    flow_.copy(context_.input, previous);
    previous = context_.output;
    command();
    ++stages;
    skip_blanks();
    if (sees("||") || !(take("|&") || take("|"))) break;
    skip_lines();
  }
  flow_.copy(output, previous);
  for (std::size_t i = first_step; i < outline_.steps.size(); ++i) {
    outline_.steps[i].pipeline = first;
  }
  if (stages > 1) outline_.pipelines.push_back({text_[first], text_[command_end_ - 1], stages});
}

void Parser::command() {
  const std::size_t first_step = outline_.steps.size();
  if (take_keyword("coproc")) {
    skip_blanks();
    const std::size_t start = at_;
    at_ += peek_name().size();
    while (take(" ")) continue;
    if (!sees_keyword("{") && peek() != '(') at_ = start;
  }
  if (take_keyword("function")) {
    skip_blanks();
    const std::string name = word().text;
    skip_blanks();
    take("()");
    function_body(name);
  } else if (compound_command()) {
    do {
      command_end_ = at_;
      skip_blanks();
    } while (redirection());
  } else {
    return simple_command();
  }
  doubt_from(first_step);
  outline_.end_of_arguments.reset();
}

bool Parser::compound_command() {
  if (take_arithmetic()) return true;
  if (take("(")) {
    list();
    expect(")");
  } else if (take_keyword("{")) {
    list();
    expect("}");
  } else if (take_keyword("if")) {
    if_clause();
  } else if (take_keyword("while") || take_keyword("until")) {
    list();
    expect("do");
    list();
    expect("done");
  } else if (take_keyword("for") || take_keyword("select")) {
    for_clause();
  } else if (take_keyword("case")) {
    case_clause();
  } else if (take_keyword("[[")) {
    condition();
  } else {
    return false;
  }
  return true;
}

void Parser::if_clause() {
  do {
    list();
    expect("then");
    list();
  } while (take_keyword("elif"));
  if (take_keyword("else")) list();
  expect("fi");
}

void Parser::for_clause() {
  skip_blanks();
  if (!take_arithmetic()) {
    const Word name = word();
    analysis_.use_as_name(name.flow);
    if (guides_lookup(name.text)) outline_.steps.emplace_back();
    const Flow::Node variable = flow_.variable(name.text);
    skip_lines();
    if (take_keyword("in")) {
      for (skip_blanks(); !at_word_end(); skip_blanks()) flow_.copy(variable, word().flow);
    } else {
      flow_.copy(variable, analysis_.parameter(context_.scope, "@"));
    }
  }
  skip_blanks();
  take(";");
  skip_lines();
  const bool braces = take_keyword("{");
  if (!braces) expect("do");
  list();
  expect(braces ? "}" : "done");
}

void Parser::case_clause() {
  skip_blanks();
  word(Place::Single);
  skip_lines();
  expect("in");
  for (skip_lines(); peek() != kEnd && !sees_keyword("esac"); skip_lines()) {
    take("(");
    do {
      skip_blanks();
      word(Place::Single);
      skip_blanks();
    } while (take("|"));
    expect(")");
    list();
    if (!(take(";;&") || take(";;") || take(";&"))) break;
  }
  expect("esac");
}

void Parser::condition() {
  constexpr std::string_view kComparisons = "-eq -ne -lt -le -gt -ge";
  std::optional<Word> last;
  for (skip_lines(); !take_keyword("]]"); skip_lines()) {
    if (peek() == kEnd) expect("]]");
    const std::string before = last ? last->text : "";
    if (before != "=~" && at_word_end()) {
      ++at_;
      last.reset();
      continue;
    }
    Word next = word(before == "=~" ? Place::Regex : Place::Single);
    if (last && listed(kComparisons, next.text)) analysis_.evaluate(*last);
    if (listed(kComparisons, before)) analysis_.evaluate(next);
    if (before == "-v") analysis_.use_as_name(next.flow);
    last = std::move(next);
  }
}

void Parser::function_body(const std::string& name) {
  const Nested nested(*this);
  analysis_.functions.insert(name);
  context_.scope = name;
  context_.input = analysis_.parameter(name, "<");
  context_.output = analysis_.parameter(name, ">");
  const std::size_t first_step = outline_.steps.size();
  skip_lines();
  command();
  doubt_from(first_step);
  outline_.end_of_arguments.reset();
}

void Parser::simple_command() {
  const std::size_t start = at_;
  std::size_t end = at_;
  std::vector<Word> words;
  bool sets_path = false;
  bool associative = false;
  for (;; end = at_, skip_blanks()) {
    if (redirection()) continue;
    if (at_word_end()) break;
    const bool declares =
        !words.empty() && listed("declare typeset local export readonly", words[0].text);
    if (declares && words.back().text.starts_with('-')) {
      associative = associative || words.back().text.find('A') != std::string::npos;
    }
    if (associative) analysis_.associative_arrays.insert(peek_name());
    std::optional<Word> assigned = words.empty() || declares ? assignment() : std::nullopt;
    if (assigned) sets_path = sets_path || guides_lookup(leading_name(assigned->text));
    // As in `export $(cat .env)`, which may set anything.
    if (declares && !assigned) sets_path = true;
    if (!assigned || declares) words.push_back(assigned ? std::move(*assigned) : word());
  }
  if (end == start) unexpected();

  if (peek() == '(' && words.size() == 1) {
    ++at_;
    expect(")");
    return function_body(words[0].text);
  }
  command_end_ = end;
  outline_.end_of_arguments.reset();
  if (words.empty()) {
    if (sets_path) outline_.steps.emplace_back();
    return;
  }
  outline_.end_of_arguments = text_[end - 1].end;
  inspect_command(analysis_, words, context_);
  outline_.steps.push_back({.program = words[0].fixed() && !sets_path ? words[0].text : "",
                            .certain = true,
                            .wrapped = wrapped_programs(words, analysis_)});
}

std::optional<Word> Parser::assignment() {
  const std::string name = peek_name();
  std::size_t sign = name.size();
  if (name.empty()) return {};
  if (peek(sign) == '[') sign = closing(sign, '[', ']') + 1;
  if (sign < name.size() || peek(peek(sign) == '+' ? sign + 1 : sign) != '=') return {};

  Word result(flow_);
  result.first = text_[at_];
  for (std::size_t i = 0; i < name.size(); ++i) literal(result, Quoting::Bare);
  if (take("[")) {
    subscript(name);
    result.array = true;
    analysis_.use_as_array(name);
  }
  take("+");
  if (peek() != '=') unexpected();
  literal(result, Quoting::Bare);
  if (take("(")) array(result, name);
  read_word(result, Place::Single);
  flow_.copy(flow_.variable(name), result.flow);
  return result;
}

void Parser::array(Word& word, const std::string& name) {
  const std::size_t start = at_ - 1;
  for (skip_lines(); !take(")"); skip_lines()) {
    const std::size_t close = peek() == '[' ? closing(0, '[', ']') : 0;
    const bool keyed = close > 0 && is_any(peek(close + 1), "=+");
    if (keyed && take("[")) subscript(name);
    flow_.copy(word.expansions, this->word(keyed ? Place::Single : Place::Argument).flow);
  }
  word.array = true;
  analysis_.use_as_array(name);
  unknown(word, start);
}

}  // namespace posse::formats::shell
