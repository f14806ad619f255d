#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "formats/shell_flow.hpp"
#include "formats/shell_source.hpp"

namespace posse::formats::shell {

/// A word of a command, with its quotes removed.
struct Word {
  Text value;
  Atom first;                 ///< As typed, which may be an opening quote.
  Flow::Node flow = 0;        ///< All of the value.
  Flow::Node expansions = 0;  ///< What variables and substitutions add to it.
  Flow::Node contents = 0;    ///< What reading the word as a file gives, for <(...).
  std::string text;           ///< A byte for each atom: NUL for one that is not known yet.
  bool pattern = false;       ///< Has an unquoted *, ?, [, { or ~.
  bool splits = false;        ///< Becomes a word for each column of a {}.
  bool array = false;         ///< Is NAME=(...) or NAME[...]=.
  bool names_shell = false;   ///< Expands $SHELL or $BASH.

  explicit Word(Flow& graph) : flow(graph.add()), expansions(graph.add()), contents(graph.add()) {
    graph.copy(flow, expansions);
  }

  void push(const Atom& atom, Flow& graph);

  /// The same in every task, and known before any runs.
  [[nodiscard]] bool fixed() const { return !pattern && text.find('\0') == std::string::npos; }
};

using Words = std::span<const Word>;

/// Where a command stands.
struct Context {
  Flow::Node input = 0;   ///< Its standard input.
  Flow::Node output = 0;  ///< Its standard output.
  std::string scope;      ///< Whose `$1` it sees: a function's name, or a key for the script.
  int nesting = 0;
  int script_nesting = 0;
};

/// All that is learnt from one command line.
struct Analysis {
  Analysis();

  Source source;
  Flow flow;
  std::set<std::string> functions;
  std::set<std::string> associative_arrays;
  std::vector<std::vector<std::string>> simple_commands;
  /// By the place of a `$NAME` or `${NAME}`: the name.
  std::map<std::uint32_t, std::string> plain_variables;
  /// By the place of a script's word: the programs that it cannot do without.
  std::map<std::uint32_t, std::vector<std::string>> script_programs;

  /// The places where words that are scripts begin.
  std::set<std::uint32_t> scripts;
  /// By the place of a shell's name: inputs to hand over with `env`, since a wrapper drops them.
  struct Handover {
    Atom shell;
    std::map<std::string, core::Piece> variables;
  };
  std::map<std::uint32_t, Handover> handovers;

  /// `$1`, or `$@` if `position` is "@".
  Flow::Node parameter(const std::string& scope, const std::string& position) {
    return flow.variable(scope + '$' + position);
  }
  /// Makes `words` the parameters of `scope`, from number `position` on.
  void bind(const std::string& scope, Words words, std::size_t position);
  /// Notes that a shell evaluates `word`, and so each variable named in it, as arithmetic.
  void evaluate(const Word& word);
  /// Notes that a shell takes `node` as a variable's name, whose subscript it would evaluate.
  void use_as_name(Flow::Node node);
  /// Notes that `name` is an array, so that `declare name=VALUE` would parse the value.
  void use_as_array(const std::string& name);
  /// What the command writes to the file that `word` names, wherever it is spelt the same way.
  Flow::Node file(const Word& word);
  /// Notes that the file that `word` names is run as a script.
  void run_file(const Word& word);
  /// Adds to `simple_commands`.
  void record(Words words);
};

/// Notes what a simple command in a script does with its words.
void inspect_command(Analysis& analysis, Words words, const Context& context);

/// Notes the names of files that a program such as `ls` prints.
void inspect_report(Analysis& analysis, Words words, const Context& context);

/// Finds the shells that `words` start, directly or through wrappers, and reads their scripts.
void inspect_launch(Analysis& analysis, Words words, const Context& context);

}  // namespace posse::formats::shell
