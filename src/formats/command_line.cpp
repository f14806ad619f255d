#include "formats/command_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "formats/shell_names.hpp"
#include "formats/shell_outline.hpp"
#include "formats/shell_parser.hpp"
#include "formats/shell_programs.hpp"

namespace posse::formats {
namespace {

using core::Piece;
using shell::Analysis;

constexpr auto npos = std::string::npos;
constexpr std::string_view kBlanks = " \t\n";
// By its path, because the wrapper that makes it necessary may have cleared PATH too.
constexpr std::string_view kEnv = "/usr/bin/env";

core::Word fixed(std::string_view text) { return {{.text = std::string(text)}}; }

template <typename Test>
bool any_piece(const WordParts& parts, Test test) {
  return std::ranges::any_of(
      parts, [&](const core::Word& part) { return std::ranges::any_of(part, test); });
}

bool has_placeholder(const WordParts& parts) {
  return any_piece(parts, [](const Piece& piece) { return piece.kind != Piece::Kind::Text; });
}

bool has_shell_syntax(const WordParts& parts) {
  return any_piece(parts, [](const Piece& piece) {
    return piece.text.find_first_of(" \t\n|&;<>()$`\\\"'*?[]{}#~=") != npos;
  });
}

/// NAME=VALUE for the variable that carries `input`.
core::Word assignment(const Piece& input) {
  return {{.text = shell::variable_name(input) + '='}, input};
}

void check_size(const CommandLine& line) {
  std::size_t bytes = 0;
  for (const std::string& word : line.words) {
    bytes += word.size() + 1;
    if (word.size() > shell::kMaxWordBytes || bytes > shell::kMaxCommandBytes) {
      throw shell::too_long();
    }
    if (word.find('\0') != npos) {
      throw bad_input("the command holds a NUL byte, which no program can be given; remove it");
    }
  }
  if (line.words.empty() || line.words[0].find_first_not_of(kBlanks) == npos) {
    throw bad_input("the command is empty; name a program, as in: posse run gzip {} ::: *.txt");
  }
}

shell::Context top_context(Analysis& analysis) {
  return {.input = analysis.flow.add(), .output = analysis.flow.add()};
}

std::vector<Piece> integers_of(const Analysis& analysis) {
  std::map<std::string, Piece> unique;
  for (const std::uint32_t place : analysis.flow.check()) {
    const Piece& piece = analysis.source.piece(place);
    unique[shell::variable_name(piece)] = piece;
  }
  std::vector<Piece> integers;
  for (const auto& [name, piece] : unique) integers.push_back(piece);
  return integers;
}

void write_handovers(Analysis& analysis) {
  for (const auto& [place, handover] : analysis.handovers) {
    std::string text = fmt::format("{} ", kEnv);
    for (const auto& [name, input] : handover.variables) {
      text += fmt::format("{}=\"{}\" ", name, shell::variable_reference(input));
    }
    analysis.source.hide_before(handover.shell, std::move(text));
  }
}

WordParts all_inputs(const std::string& word, std::span<const std::string> columns) {
  return find_placeholders({&word, 1}, columns)[0];
}

/// Adds the inputs as arguments of the last command, ahead of any `;`, `&` or comment.
WordParts with_inputs_appended(const WordParts& script, std::span<const std::string> columns) {
  const std::string& text = script[0][0].text;
  std::size_t end = text.find_last_not_of(kBlanks) + 1;
  if (!shell::is_any(text[end - 1], "<>")) {
    Analysis analysis;
    const shell::Text atoms = analysis.source.add(script);
    const auto found =
        shell::Parser(analysis, atoms, top_context(analysis)).parse().end_of_arguments;
    if (!found) {
      throw bad_input(
          "the command has no placeholder, and does not end in a program that could take the "
          "input; write {} where the input belongs, or end with # {} to leave it unused");
    }
    end = *found;
  }
  WordParts parts = all_inputs(" {}", columns);
  parts.front().front().text.insert(0, text, 0, end);
  append_text(parts.back(), std::string_view(text).substr(end));
  return parts;
}

bool is_plain(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return shell::is_name_byte(c) || shell::is_any(c, "-+./=,:@%");
  });
}

}  // namespace

CompiledCommand::CompiledCommand(const CommandLine& line) {
  check_size(line);
  std::vector<WordParts> words = find_placeholders(line.words, line.columns);
  if (words.size() == 1 && has_shell_syntax(words[0])) {
    compile_script(std::move(words[0]), line);
    return;
  }
  if (!line.columns.empty() && std::ranges::none_of(words, has_placeholder)) {
    words.push_back(all_inputs("{}", line.columns));
  }
  compile_direct(words);
}

void CompiledCommand::compile_direct(const std::vector<WordParts>& typed) {
  Analysis analysis;
  std::vector<shell::Word> words;
  for (const WordParts& parts : typed) {
    shell::Word& word = words.emplace_back(analysis.flow);
    for (const shell::Atom& atom : analysis.source.add(parts)) word.push(atom, analysis.flow);
    if (!word.value.empty()) word.first = word.value[0];
    word.splits = parts.size() > 1;
  }
  analysis.record(words);
  shell::inspect_launch(analysis, words, top_context(analysis));
  command_.integers = integers_of(analysis);

  // The words of this command are not shell text, so a handover among them is made of words.
  std::map<std::size_t, Analysis::Handover> handovers;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i].value.empty() || analysis.scripts.contains(words[i].first.begin)) continue;
    if (auto found = analysis.handovers.extract(words[i].first.begin)) {
      handovers[i] = std::move(found.mapped());
    }
  }
  write_handovers(analysis);
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (handovers.contains(i)) {
      command_.arguments.push_back(fixed(kEnv));
      for (const auto& [name, input] : handovers[i].variables) {
        command_.arguments.push_back(assignment(input));
      }
    }
    if (!words[i].value.empty() && analysis.scripts.contains(words[i].first.begin)) {
      add_script(analysis.source.edited(words[i].value), true);
    } else {
      for (const core::Word& part : typed[i]) add_word(part);
    }
  }
  if (words[0].fixed()) programs_.push_back(words[0].text);
  for (std::string& program : shell::wrapped_programs(words, analysis)) {
    programs_.push_back(std::move(program));
  }
  simple_commands_ = std::move(analysis.simple_commands);
}

void CompiledCommand::compile_script(WordParts script, const CommandLine& line) {
  if (line.shell.empty()) throw bad_input("the shell's name is empty; name one, such as bash");
  const bool appends = !line.columns.empty() && !has_placeholder(script);
  const bool takes_inputs =
      appends || any_piece(script, [](const Piece& p) { return p.kind == Piece::Kind::Input; });
  const bool bash = shell::is_bash(line.shell);
  const bool posix = shell::is_posix_shell(line.shell);
  if (takes_inputs && !posix) {
    throw shell::refused(fmt::format(
        "inputs can be put safely only into the script of a POSIX shell, and {0} is not known as "
        "one; put the script in a file and pass the input as an argument: {0} FILE {{}}",
        line.shell));
  }
  if (appends) script = with_inputs_appended(script, line.columns);

  Analysis analysis;
  const shell::Text text = analysis.source.add(script);
  shell::Outline outline;
  try {
    if (posix) outline = shell::Parser(analysis, text, top_context(analysis)).parse();
  } catch (const shell::SyntaxError&) {
    // Another shell has syntax of its own, which matters only if inputs must be placed in it.
    if (bash || takes_inputs) throw;
  }
  command_.integers = integers_of(analysis);
  write_handovers(analysis);

  programs_.push_back(line.shell);
  command_.arguments.push_back(fixed(line.shell));
  if (bash) {
    for (std::string& program : shell::certain_programs(outline, analysis)) {
      if (program != line.shell) programs_.push_back(std::move(program));
    }
    // Under ssh, bash would otherwise read ~/.bashrc for every task.
    command_.arguments.push_back(fixed("--norc"));
    // A script that looks at the stages' statuses itself must find them untouched.
    if (line.words[0].find("PIPESTATUS") != npos || line.words[0].find("+o pipefail") != npos) {
      command_.arguments.insert(command_.arguments.end(), {fixed("-o"), fixed("pipefail")});
    } else {
      shell::check_pipelines(outline, analysis.source);
    }
  }
  command_.arguments.push_back(fixed("-c"));
  if (posix && shell::is_any(text[0].code, "-+")) command_.arguments.push_back(fixed("--"));
  add_script(analysis.source.edited(text), false);
  simple_commands_ = std::move(analysis.simple_commands);
}

void CompiledCommand::add_script(const shell::Script& script, bool is_argument) {
  command_.arguments.push_back(shell::with_references(script));
  shown_.push_back({script, is_argument});
  std::set<std::string> known;
  for (const core::Word& variable : command_.variables) known.insert(variable[0].text);
  for (const shell::Fragment& fragment : script) {
    if (fragment.piece.kind != Piece::Kind::Input) continue;
    core::Word variable = assignment(fragment.piece);
    if (known.insert(variable[0].text).second) command_.variables.push_back(std::move(variable));
  }
}

void CompiledCommand::add_word(const core::Word& word) {
  command_.arguments.push_back(word);
  shell::Script& shown = shown_.emplace_back().script;
  for (Piece piece : word.empty() ? fixed("") : word) {
    if (piece.kind == Piece::Kind::Text) piece.text = shell_quote(piece.text);
    shown.push_back({std::move(piece)});
  }
}

std::string CompiledCommand::preview(const core::TaskValues& values) const {
  std::string out;
  for (const Shown& word : shown_) {
    if (&word != shown_.data()) out += ' ';
    const std::string text = shell::with_values(word.script, values);
    out += word.quoted ? shell_quote(text) : text;
  }
  return out;
}

std::string shell_quote(std::string_view text) {
  return is_plain(text) ? std::string(text) : shell::escape(text, shell::Quoting::Bare);
}

}  // namespace posse::formats
