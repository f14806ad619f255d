#include "formats/shell_names.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace posse::formats::shell {
namespace {

// Sites install shells under names such as bash-5.2 and ksh93.
std::string_view without_version(std::string_view program) {
  const std::string_view name = base_name(program);
  return name.substr(0, name.find_last_not_of("0123456789.-") + 1);
}

}  // namespace

Error too_many_placeholders() {
  return bad_input(fmt::format(
      "the command has more than {} placeholders; move it into a script, and pass that the inputs",
      kMaxPlaceholders));
}

Error too_long() {
  return bad_input(
      "the command is too long (the limits are 128 KiB for a word and 1 MiB in all); move it into "
      "a script, and pass that the inputs");
}

Error refused(std::string_view reason) {
  return bad_input(fmt::format("the command is refused: {}", reason));
}

bool listed(std::string_view names, std::string_view name) {
  for (std::size_t start = 0; start < names.size();) {
    const std::size_t end = std::min(names.find(' ', start), names.size());
    if (names.substr(start, end - start) == name) return true;
    start = end + 1;
  }
  return false;
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view leading_name(std::string_view text) {
  if (!text.empty() && is_digit(text[0])) return {};
  return {text.begin(), std::ranges::find_if_not(text, is_name_byte)};
}

bool is_bash(std::string_view program) {
  return listed("bash rbash bash-static", without_version(program));
}

bool is_posix_shell(std::string_view program) {
  return is_bash(program) || listed("sh dash ash hush ksh mksh lksh oksh pdksh posh yash zsh",
                                    without_version(program));
}

bool guides_lookup(std::string_view variable) {
  return listed("PATH BASH_ENV BASH_CMDS", variable);
}

bool is_builtin(std::string_view name) {
  return listed(
      ". : [ alias bg bind break builtin caller cd command compgen complete compopt continue "
      "declare dirs disown echo enable eval exec exit export false fc fg getopts hash help history "
      "jobs kill let local logout mapfile popd printf pushd pwd read readarray readonly return set "
      "shift shopt source suspend test times trap true type typeset ulimit umask unalias unset "
      "wait",
      name);
}

}  // namespace posse::formats::shell
