#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/command.hpp"
#include "formats/placeholders.hpp"
#include "formats/shell_source.hpp"

namespace posse::formats {

/// A command as the user typed it, with placeholders.
struct CommandLine {
  std::vector<std::string> words;
  /// One name per input column; empty for a column that has only its number.
  std::vector<std::string> columns;
  /// Runs a command of one word that holds spaces or shell syntax.
  std::string shell = "bash";
};

/// A command line with its placeholders found and made safe.
class CompiledCommand {
 public:
  /// Throws `Error` (bad input) for a command that is wrong or cannot take inputs safely.
  explicit CompiledCommand(const CommandLine& line);

  [[nodiscard]] const core::Command& command() const { return command_; }

  /// Programs that every task is sure to need, as typed, to be checked before anything runs.
  [[nodiscard]] const std::vector<std::string>& programs() const { return programs_; }

  /// Fixed words, unquoted, that may name a program or script whose change `--resume` must notice.
  /// Targets of redirections are left out. A variable stands as its name between two NULs, and a
  /// leading `~` as the variable HOME.
  [[nodiscard]] const std::vector<std::vector<std::string>>& simple_commands() const {
    return simple_commands_;
  }

  /// One task's command for `--dry-run`: text that does the same when pasted into a shell.
  [[nodiscard]] std::string preview(const core::TaskValues& values) const;

 private:
  /// A word of a preview. A script that is an argument needs quoting once more, as a whole.
  struct Shown {
    shell::Script script;
    bool quoted = false;
  };

  void compile_direct(const std::vector<WordParts>& words);
  void compile_script(WordParts script, const CommandLine& line);
  void add_script(const shell::Script& script, bool is_argument);
  void add_word(const core::Word& word);

  core::Command command_;
  std::vector<Shown> shown_;
  std::vector<std::string> programs_;
  std::vector<std::vector<std::string>> simple_commands_;
};

/// `text` as one shell word, quoted only if it has to be.
[[nodiscard]] std::string shell_quote(std::string_view text);

}  // namespace posse::formats
