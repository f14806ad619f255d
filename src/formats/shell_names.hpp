#pragma once

#include <cstddef>
#include <string_view>

#include "base/error.hpp"

/// Reading a shell script well enough to put inputs into it. docs/commands.md gives the rules.
///
///   shell_source     the typed text, and the edits that turn placeholders into variables
///   shell_parser     finds the quoting around each placeholder, in scripts within scripts
///   shell_flow       follows inputs through variables and pipes to where they would be evaluated
///   shell_commands   what builtins do with their words
///   shell_launchers  the same for programs that start other programs
///   shell_programs   the programs that a command cannot do without
namespace posse::formats::shell {

/// Linux starts no program that has a longer argument.
inline constexpr std::size_t kMaxWordBytes = (128 << 10) - 1;
inline constexpr std::size_t kMaxCommandBytes = 1 << 20;
inline constexpr std::size_t kMaxPlaceholders = 20'000;
/// Of brackets, compound commands and expansions together.
inline constexpr int kMaxNesting = 100;
/// Of `sh -c` and backticks within each other. Each level can multiply the quotes that are needed.
inline constexpr int kMaxScriptNesting = 8;

[[nodiscard]] Error too_many_placeholders();
[[nodiscard]] Error too_long();
/// "the command is refused: REASON".
[[nodiscard]] Error refused(std::string_view reason);

constexpr bool is_digit(int c) { return c >= '0' && c <= '9'; }
constexpr bool is_name_byte(int c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
/// False for anything that is not a byte, so `c` may be an atom's code.
constexpr bool is_any(int c, std::string_view bytes) {
  return c > 0 && c < 0x80 && bytes.find(static_cast<char>(c)) != std::string_view::npos;
}

/// Whether `name` is one of `names`, which single spaces separate.
[[nodiscard]] bool listed(std::string_view names, std::string_view name);
[[nodiscard]] std::string_view base_name(std::string_view path);
/// The variable name that `text` starts with, which may be empty.
[[nodiscard]] std::string_view leading_name(std::string_view text);

[[nodiscard]] bool is_bash(std::string_view program);
/// Whether `program` is a shell with the quoting rules of `sh`.
[[nodiscard]] bool is_posix_shell(std::string_view program);
[[nodiscard]] bool is_builtin(std::string_view name);
/// Whether setting this variable can change what the name of a command refers to.
[[nodiscard]] bool guides_lookup(std::string_view variable);

}  // namespace posse::formats::shell
