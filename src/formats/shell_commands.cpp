#include "formats/shell_commands.hpp"

#include <algorithm>
#include <optional>

#include "formats/shell_names.hpp"

namespace posse::formats::shell {
namespace {

constexpr auto npos = std::string::npos;

bool is_option(const Word& word) { return word.text.starts_with('-'); }

/// Calls `use` with the value of each option that ends in `letter`.
template <typename Use>
void for_option(Words arguments, char letter, Use use) {
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    if (is_option(arguments[i - 1]) && arguments[i - 1].text.ends_with(letter)) use(arguments[i]);
  }
}

void inspect_declaration(Analysis& analysis, std::string_view name, Words arguments) {
  std::string options;
  for (const Word& word : arguments) {
    if (is_option(word) && word.fixed()) {
      options += word.text;
      continue;
    }
    const auto has = [&](char letter) { return options.find(letter) != npos; };
    const std::string variable(leading_name(word.text));
    const std::string_view rest = std::string_view(word.text).substr(variable.size());
    if (!rest.empty() && !rest.starts_with('=') && !rest.starts_with("+=")) {
      // Alone among these, export takes no subscript.
      if (name != "export") analysis.use_as_name(word.flow);
      continue;
    }
    const Flow::Node node = analysis.flow.variable(variable);
    analysis.flow.copy(node, word.flow);
    if (has('i')) analysis.flow.evaluate(node);
    if (has('n') && name != "export") analysis.use_as_name(node);
    if (has('a') || has('A') || rest.starts_with("=(")) analysis.use_as_array(variable);
    if (!word.array) analysis.flow.copy(analysis.flow.variable(variable + "()"), word.flow);
  }
}

void inspect_read(Analysis& analysis, std::string_view name, Words arguments,
                  const Context& context) {
  const bool lines = name != "read";
  std::vector<std::string> variables;
  bool whole = !lines;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Word& word = arguments[i];
    if (!is_option(word)) {
      analysis.use_as_name(word.flow);
      variables.push_back(word.text);
    } else if (is_any(word.text.back(), lines ? "dnOsuCc" : "dinNptu")) {
      ++i;
    } else if (word.text.back() == 'a') {
      whole = false;
    }
  }
  if (variables.empty()) variables.emplace_back(lines ? "MAPFILE" : "REPLY");
  for (const std::string& variable : variables) {
    const Flow::Node node = analysis.flow.variable(variable);
    if (whole && variables.size() == 1) {
      analysis.flow.copy(node, context.input);
    } else {
      analysis.flow.derive(node, context.input);
    }
  }
}

void inspect_printf(Analysis& analysis, Words arguments, const Context& context) {
  Flow::Node output = context.output;
  if (arguments.size() > 1 && arguments[0].text == "-v") {
    analysis.use_as_name(arguments[1].flow);
    output = analysis.flow.variable(std::string(leading_name(arguments[1].text)));
    arguments = arguments.subspan(2);
  }
  if (arguments.empty()) return;
  // Text that only %q has written is quoted, and so is safe for a shell to read again.
  const Word& format = arguments[0];
  bool quotes = format.fixed() && format.text.find('%') != npos;
  for (std::size_t at = format.text.find('%'); at != npos; at = format.text.find('%', at + 1)) {
    quotes = quotes && format.text[at + 1] == 'q';
  }
  if (quotes) return;
  for (const Word& word : arguments) analysis.flow.copy(output, word.flow);
}

/// Builtins that read their arguments as code, as arithmetic or as names.
void inspect_evaluation(Analysis& analysis, const std::string& name, Words arguments,
                        const Context& context) {
  Flow& flow = analysis.flow;
  const auto forbid_all = [&](const std::string& reason) {
    for (const Word& word : arguments) flow.forbid(word.flow, reason);
  };
  if (name == "eval") {
    forbid_all("eval would run an input as shell code; write the command without eval");
  } else if (name == "trap" || name == "alias") {
    forbid_all(name + " would run an input as shell code; put the action in a function, as in: " +
               "tidy() { rm {}; }; trap tidy EXIT");
  } else if (name == "let") {
    for (const Word& word : arguments) analysis.evaluate(word);
  } else if (name == "unset") {
    for (const Word& word : arguments) analysis.use_as_name(word.flow);
  } else if (name == "test" || name == "[") {
    for_option(arguments, 'v', [&](const Word& word) { analysis.use_as_name(word.flow); });
  } else if (name == "wait") {
    for_option(arguments, 'p', [&](const Word& word) { analysis.use_as_name(word.flow); });
  } else if (listed("compgen mapfile readarray", name)) {
    const auto forbid = [&](const Word& word) {
      flow.forbid(word.flow, name + " would run an input as shell code; pass it to a function");
    };
    for_option(arguments, 'C', forbid);
    for_option(arguments, 'W', forbid);
  } else if ((name == "." || name == "source") && !arguments.empty()) {
    const std::string reason =
        name + " would run an input as shell code; write the commands in the script itself";
    flow.forbid(arguments[0].contents, reason);
    analysis.run_file(arguments[0]);
    if (listed("/dev/stdin /dev/fd/0", arguments[0].text)) flow.forbid(context.input, reason);
  }
}

/// Commands that pass their arguments or their standard input on.
void inspect_passing(Analysis& analysis, const std::string& name, Words arguments,
                     const Context& context) {
  Flow& flow = analysis.flow;
  const std::string_view program = base_name(name);
  if (analysis.functions.contains(name)) {
    analysis.bind(name, arguments, 1);
    flow.copy(analysis.parameter(name, "<"), context.input);
    flow.copy(context.output, analysis.parameter(name, ">"));
  } else if (listed("declare typeset local export readonly", name)) {
    inspect_declaration(analysis, name, arguments);
  } else if (listed("read mapfile readarray", name)) {
    inspect_read(analysis, name, arguments, context);
  } else if (name == "set") {
    const bool options = !arguments.empty() && is_option(arguments[0]);
    analysis.bind(context.scope, arguments.subspan(options ? 1 : 0), 1);
  } else if (name == "shift") {
    flow.copy(analysis.parameter(context.scope, "shifted"), analysis.parameter(context.scope, "@"));
  } else if (program == "printf") {
    inspect_printf(analysis, arguments, context);
  } else if (program == "echo") {
    for (const Word& word : arguments) flow.copy(context.output, word.flow);
  } else if (listed("basename dirname realpath readlink", program)) {
    for (const Word& word : arguments) flow.derive(context.output, word.flow);
  } else if (program == "cat" || program == "tee") {
    flow.copy(context.output, context.input);
    for (const Word& word : arguments) {
      flow.copy(context.output, word.contents);
      if (program == "tee") flow.copy(analysis.file(word), context.input);
    }
  } else if (listed("awk cut grep head rev sed sort tac tail tr uniq xargs", program)) {
    flow.derive(context.output, context.input);
  }
}

/// `word` with each variable's name between NULs, if nothing else in it is unknown.
std::optional<std::string> spelling(const Analysis& analysis, const Word& word, bool with_inputs) {
  std::string text;
  for (const Atom& atom : word.value) {
    const auto variable = analysis.plain_variables.find(atom.begin);
    if (atom.code < Atom::kInput) {
      text += static_cast<char>(atom.code);
    } else if (atom.code == Atom::kUnknown && variable != analysis.plain_variables.end()) {
      text += '\0' + variable->second + '\0';
    } else if (with_inputs && atom.code == Atom::kInput) {
      text += '\0' + variable_name(analysis.source.piece(atom.begin)) + '\0';
    } else if (with_inputs && atom.code == Atom::kNumber) {
      text += '\0';
    } else {
      return {};
    }
  }
  if (word.pattern && (text == "~" || text.starts_with("~/"))) {
    return std::string("\0HOME\0", 6) + text.substr(1);
  }
  return word.pattern ? std::nullopt : std::optional(text);
}

bool prints_names(std::string_view program, Words arguments) {
  const auto has = [&](auto test) { return std::ranges::any_of(arguments, test); };
  if (program == "stat") {
    const auto names = [](const Word& w) {
      return w.text.find("%n") != npos || w.text.find("%N") != npos;
    };
    return has(names) || !has([](const Word& w) { return w.text.find('%') != npos; });
  }
  if (listed("grep egrep fgrep zgrep rg", program)) {
    return has([](const Word& w) {
      if (w.text.starts_with("--")) return w.text.starts_with("--files-with");
      return is_option(w) && w.text.find_first_of("lLHrR") != npos;
    });
  }
  return listed(
      "ls dir vdir find fd fdfind locate tree du file which mktemp wc cksum b2sum md5sum sha1sum "
      "sha224sum sha256sum sha384sum sha512sum",
      program);
}

}  // namespace

void Word::push(const Atom& atom, Flow& graph) {
  value.push_back(atom);
  text += atom.code < Atom::kInput ? static_cast<char>(atom.code) : '\0';
  if (atom.code == Atom::kInput) graph.copy(flow, graph.input(atom.begin));
}

Analysis::Analysis() {
  for (const char* name : {"RANDOM", "SRANDOM", "OPTIND", "HISTCMD"}) {
    flow.evaluate(flow.variable(name));
  }
  for (const std::string name : {"PS4", "BASH_ENV"}) {
    flow.forbid(flow.variable(name),
                "bash expands " + name + " again, so an input in it could run; use another name");
  }
}

void Analysis::bind(const std::string& scope, Words words, std::size_t position) {
  const auto give = [&](Flow::Node node) {
    flow.copy(parameter(scope, std::to_string(position)), node);
    if (position > 0) flow.copy(parameter(scope, "@"), node);
  };
  for (const Word& word : words) {
    give(word.splits ? word.expansions : word.flow);
    for (std::size_t i = 0; word.splits && i < word.value.size(); ++i) {
      if (word.value[i].code == Atom::kInput) give(flow.input(word.value[i].begin));
      if (word.value[i].code == Atom::kGap) ++position;
    }
    ++position;
  }
}

void Analysis::evaluate(const Word& word) {
  flow.evaluate(word.flow);
  for (std::string_view rest = word.text; !rest.empty();) {
    const std::string_view name = leading_name(rest);
    if (!name.empty()) flow.evaluate(flow.variable(std::string(name)));
    rest.remove_prefix(std::max<std::size_t>(name.size(), 1));
  }
}

void Analysis::use_as_name(Flow::Node node) {
  flow.forbid(node,
              "an input would name a shell variable, and a name can hold code; use the input as a "
              "value (name={}), or read the variable with printenv");
}

void Analysis::use_as_array(const std::string& name) {
  flow.forbid(flow.variable(name + "()"),
              "the shell would parse an input as the elements of an array; write NAME=({}) "
              "without quotes");
}

Flow::Node Analysis::file(const Word& word) {
  const std::optional<std::string> path = spelling(*this, word, true);
  if (!path || path->starts_with("/dev/")) return flow.add();
  return flow.variable('>' + path->substr(path->starts_with("./") ? 2 : 0));
}

void Analysis::run_file(const Word& word) {
  flow.forbid(file(word),
              "an input would be written into a script that is then run; have the script read "
              "\"$1\", and pass the input as an argument, as in: bash job.sh {}");
}

void Analysis::record(Words words) {
  std::vector<std::string>& known = simple_commands.emplace_back();
  for (const Word& word : words) {
    const std::optional<std::string> text = spelling(*this, word, false);
    if (text || known.empty()) known.push_back(text.value_or(""));
  }
}

void inspect_report(Analysis& analysis, Words words, const Context& context) {
  if (!prints_names(base_name(words[0].text), words.subspan(1))) return;
  for (const Word& word : words.subspan(1)) analysis.flow.mention(context.output, word.flow);
}

void inspect_command(Analysis& analysis, Words words, const Context& context) {
  analysis.record(words);
  if (words.size() > 1 && words[0].text == "command" && listed("-v -V", words[1].text)) return;
  while (words.size() > 1 && listed("command builtin -p --", words[0].text)) {
    words = words.subspan(1);
  }
  inspect_evaluation(analysis, words[0].text, words.subspan(1), context);
  inspect_passing(analysis, words[0].text, words.subspan(1), context);
  if (words[0].text == "exec" || !is_builtin(words[0].text)) {
    inspect_launch(analysis, words, context);
  }
}

}  // namespace posse::formats::shell
