#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace posse::core {

/// Part of a word: fixed text, or something that differs between tasks.
struct Piece {
  enum class Kind : std::uint8_t { Text, Input, TaskNumber, SlotNumber };
  /// GNU parallel's `{}`, `{.}`, `{/}`, `{//}` and `{/.}`.
  enum class Modifier : std::uint8_t { None, NoExtension, Name, Folder, NameNoExtension };

  Kind kind = Kind::Text;
  Modifier modifier = Modifier::None;
  std::uint32_t column = 0;  ///< Of an input, from 0.
  std::string text;

  bool operator==(const Piece&) const = default;
};

using Word = std::vector<Piece>;

/// What to execute for each task. Nothing here is parsed again: inputs are only ever pasted into
/// whole arguments and variables, so that no shell reads them as code.
struct Command {
  std::vector<Word> arguments;  ///< The first is the program.
  std::vector<Word> variables;  ///< Each gives NAME=VALUE, for the script in `arguments`.
  /// Pieces that a shell evaluates as arithmetic, where anything but an integer could run as code.
  std::vector<Piece> integers;

  bool operator==(const Command&) const = default;
};

/// What the pieces of a command stand for in one task.
struct TaskValues {
  std::span<const std::string_view> inputs;
  std::uint64_t task = 0;
  std::uint32_t slot = 0;  ///< From 1.
};

/// Appends what `piece` stands for. A column that the task lacks is empty.
void expand(const Piece& piece, const TaskValues& values, std::string& out);
void expand(const Word& word, const TaskValues& values, std::string& out);

/// Why the command may not run with these values, or nothing if it may.
[[nodiscard]] std::string refusal(const Command& command, const TaskValues& values);

}  // namespace posse::core
