#include "formats/shell_programs.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "formats/shell_names.hpp"

namespace posse::formats::shell {
namespace {

constexpr auto npos = std::string::npos;

/// Commands that neither end the script nor change what a later name refers to, except that `cd`
/// changes what a relative path does.
constexpr std::string_view kHarmless =
    ": [ basename cat cd date dirname echo export false hostname mkdir printf pwd set sleep test "
    "touch true umask";

/// A wrapper that leaves the folder and PATH alone, as long as it has only these options.
struct PlainWrapper {
  std::string_view name;
  std::string_view flags;
  std::string_view valued;
  std::size_t operands = 0;
};

constexpr std::array<PlainWrapper, 6> kPlainWrappers{{
    {"env"},
    {"exec"},
    {"nohup"},
    {"nice", "", "-n --adjustment"},
    {"stdbuf", "", "-i -o -e"},
    {"timeout", "-v --verbose --foreground --preserve-status", "-k -s --kill-after --signal", 1},
}};

bool is_set(const std::string& variable) { return std::getenv(variable.c_str()) != nullptr; }

/// The name of a system's program, and nothing for the user's own ./env.
std::string_view system_name(const Word& word) {
  const std::string_view name = base_name(word.text);
  const std::string_view folder(word.text.data(), word.text.size() - name.size());
  return folder.empty() || listed("/bin/ /usr/bin/", folder) ? name : "";
}

/// An expansion may turn out to be any number of words, or any code.
bool has_known_shape(const Word& word) {
  return !word.splits && std::ranges::count(word.value, Atom::kUnknown, &Atom::code) == 0;
}

bool is_harmless_assignment(const Word& word) {
  const std::string_view name = leading_name(word.text);
  return !name.empty() && word.text[name.size()] == '=' && !guides_lookup(name);
}

/// The command that `words` wrap; empty if they wrap none, or if it is not certain which.
Words unwrapped(Words words) {
  const auto* wrapper =
      std::ranges::find(kPlainWrappers, system_name(words[0]), &PlainWrapper::name);
  if (wrapper == kPlainWrappers.end()) return {};
  const bool env = wrapper->name == "env";
  std::size_t at = 1;
  for (; at < words.size() && words[at].text.starts_with('-'); ++at) {
    const std::string_view text = words[at].text;
    const std::string_view option = text.substr(0, text.starts_with("--") ? text.find('=') : 2);
    if (listed(wrapper->valued, option)) {
      if (option == text) ++at;
    } else if (!listed(wrapper->flags, text)) {
      return {};
    }
  }
  while (env && at < words.size() && is_harmless_assignment(words[at])) ++at;
  at += wrapper->operands;
  if (at >= words.size() || !std::ranges::all_of(words.first(at), has_known_shape) ||
      !words[at].fixed() || words[at].text.empty() || words[at].text.find('=') != npos) {
    return {};
  }
  return words.subspan(at);
}

/// The script of a shell that reads no start-up file, if `words` start one.
const Word* plain_script(Words words) {
  if (!listed("sh dash bash", system_name(words[0]))) return nullptr;
  for (std::size_t i = 1; i + 1 < words.size(); ++i) {
    const std::string& option = words[i].text;
    if (!option.starts_with('-') || option.find_first_not_of("ceux", 1) != npos) break;
    if (option.find('c') != npos) return has_known_shape(words[i + 1]) ? &words[i + 1] : nullptr;
  }
  return nullptr;
}

}  // namespace

std::vector<std::string> wrapped_programs(Words words, const Analysis& analysis) {
  std::vector<std::string> programs;
  for (Words inner = unwrapped(words); !inner.empty(); inner = unwrapped(words)) {
    words = inner;
    programs.push_back(words[0].text);
  }
  if (const Word* script = plain_script(words); script != nullptr && !script->value.empty()) {
    const auto found = analysis.script_programs.find(script->first.begin);
    if (found != analysis.script_programs.end()) {
      programs.insert(programs.end(), found->second.begin(), found->second.end());
    }
  }
  return programs;
}

std::vector<std::string> certain_programs(const Outline& outline, const Analysis& analysis) {
  std::vector<std::string> programs;
  // A start-up file, such as that of a module system, may define any function.
  if (is_set("BASH_ENV") || analysis.functions.contains("command_not_found_handle"))
    return programs;

  bool moved = false;
  const auto add = [&](const std::string& name) {
    const bool relative = !name.starts_with('/') && name.find('/') != npos;
    if (!(moved && relative) && std::ranges::count(programs, name) == 0) programs.push_back(name);
  };
  const Outline::Step* disturber = nullptr;
  for (const Outline::Step& step : outline.steps) {
    // The stages of one pipeline start together, so none can provide for another.
    if (disturber != nullptr && !(disturber->certain && disturber->pipeline == step.pipeline))
      break;
    const std::string& name = step.program;
    const bool function = analysis.functions.contains(name) || listed("module ml", name) ||
                          is_set("BASH_FUNC_" + name + "%%") || is_set("BASH_FUNC_" + name + "()");
    if (step.certain && !name.empty() && !function) {
      // The sh of Debian has a builtin that bash lacks.
      if (!is_builtin(name) && name != "chdir") add(name);
      std::ranges::for_each(step.wrapped, add);
    }
    moved = moved || name == "cd";
    if (function || !listed(kHarmless, name)) disturber = &step;
  }
  return programs;
}

}  // namespace posse::formats::shell
