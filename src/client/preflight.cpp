#include "client/preflight.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <iterator>
#include <optional>
#include <sstream>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/machine.hpp"
#include "exec/launcher.hpp"
#include "formats/command_line.hpp"
#include "formats/units.hpp"
#include "spool/checksum.hpp"

namespace posse::client {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr std::array kLoginPrefixes{
    "SSH_AUTH_SOCK="sv, "SSH_AGENT_PID="sv, "SSH_CLIENT="sv,      "SSH_CONNECTION="sv,
    "SSH_TTY="sv,       "DISPLAY="sv,       "WAYLAND_DISPLAY="sv, "XAUTHORITY="sv,
    "GPG_TTY="sv,       "TMUX="sv,          "TMUX_PANE="sv,       "STY="sv,
    "XDG_SESSION_"sv,   "XDG_SEAT="sv,      "XDG_VTNR="sv,        "DBUS_SESSION_BUS_ADDRESS="sv};
constexpr std::array kInterpreters{"sh"sv,      "bash"sv,  "dash"sv,   "zsh"sv,  "ksh"sv,
                                   "csh"sv,     "tcsh"sv,  "python"sv, "pypy"sv, "perl"sv,
                                   "ruby"sv,    "julia"sv, "node"sv,   "lua"sv,  "tclsh"sv,
                                   "Rscript"sv, "php"sv,   "octave"sv, "."sv,    "source"sv};
constexpr std::array kScriptExtensions{".sh"sv, ".bash"sv, ".py"sv,  ".R"sv,   ".r"sv,   ".pl"sv,
                                       ".rb"sv, ".jl"sv,   ".js"sv,  ".lua"sv, ".tcl"sv, ".m"sv,
                                       ".do"sv, ".awk"sv,  ".sed"sv, ".jar"sv, ".php"sv};

// Reading more than this would delay the first task; a larger program goes by size and date.
constexpr std::uint64_t kMaxHashedBytes = 16 << 20;

template <typename List>
bool listed(const List& list, std::string_view word) {
  return std::ranges::find(list, word) != list.end();
}

constexpr std::size_t kMaxFolders = 16;

std::optional<std::string> job_variable(const core::JobSpec& job, const std::string& name) {
  for (const std::string& entry : job.environment) {
    if (entry.starts_with(name + "=")) return entry.substr(name.size() + 1);
  }
  return {};
}

std::string in_folder(const core::JobSpec& job, const std::string& path) {
  return path.starts_with('/') ? path : job.folder + "/" + path;
}

bool is_file(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

/// Empty if the file cannot be read, as a program need not be.
std::string first_bytes(const std::string& path) {
  if (::access(path.c_str(), R_OK) != 0) return {};
  std::string bytes(256, '\0');
  bytes.resize(File(path, O_RDONLY).read_at(0, bytes));
  return bytes;
}

void require_interpreter(const std::string& program, const std::string& path,
                         const core::JobSpec& job) {
  const std::string head = first_bytes(path);
  if (!head.starts_with("#!")) return;
  std::string_view line = std::string_view(head).substr(2, head.find('\n') - 2);
  // Perl alone overlooks the CR after its options.
  if (line.ends_with('\r') && line.find("perl ") == std::string_view::npos) {
    throw bad_input(program +
                    " has Windows line endings, which spoil its #! line; run `dos2unix` on it");
  }
  const auto word = [&] {
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    const std::string_view first = line.substr(0, line.find_first_of(" \t"));
    line.remove_prefix(first.size());
    return std::string(first);
  };
  std::string interpreter = word();
  if (const std::string next = word();
      interpreter.ends_with("/env") && !next.empty() && !next.starts_with('-') && word().empty()) {
    interpreter = next;
  }
  if (interpreter.empty() || exec::find_program(interpreter, job)) return;
  throw bad_input(fmt::format("cannot run {}: its first line names {}, which is not there", program,
                              interpreter));
}

/// What was probably meant by a program that is not there.
std::string advice_for(const std::string& program, const core::JobSpec& job) {
  constexpr std::array kShellWords{"cd"sv,   "export"sv, "source"sv, "module"sv,
                                   "exit"sv, "for"sv,    "if"sv};
  if (job_variable(job, "BASH_FUNC_" + program + "%%") ||
      job_variable(job, "BASH_FUNC_" + program + "()")) {
    return fmt::format(
        "; it is a bash function, so quote the command as one word that starts with it: '{} {{}}'",
        program);
  }
  if (is_file(in_folder(job, program))) return "; write ./" + program;
  if (program.find(' ') != std::string::npos)
    return "; quote all of the command as one word, or none of it";
  if (program.find('=') != std::string::npos) return "; to set a variable, write --env " + program;
  return listed(kShellWords, program) ? "; for a shell to run it, quote the command as one word"
                                      : "";
}

/// Whether the job's environment may let a shell find a bare name that is not found from here.
bool may_turn_up(const std::string& program, const core::JobSpec& job) {
  const std::vector<std::string>& words = job.origin.words;
  if (words.empty() || words[0] == program) return false;
  if (job_variable(job, "BASH_ENV").value_or("") != variable("BASH_ENV")) return true;
  const std::string path = ':' + job_variable(job, "PATH").value_or("/");
  bool relative = false;
  for (std::size_t i = 0; i < path.size(); ++i) relative |= path[i] == ':' && path[i + 1] != '/';
  return relative && std::ranges::any_of(words, [](const std::string& word) {
           return word.find("cd") != std::string::npos;
         });
}

/// A word of `CompiledCommand::simple_commands` with its variables put in; empty if one is not set.
std::string expanded(const std::string& word, const core::JobSpec& job) {
  std::istringstream parts(word);
  std::string text;
  bool is_name = false;
  for (std::string part; std::getline(parts, part, '\0'); is_name = !is_name) {
    // Each folder that the script may be in is tried for a relative path.
    const std::optional<std::string> value = !is_name        ? part
                                             : part == "PWD" ? "."
                                                             : job_variable(job, part);
    if (!value) return {};
    text += *value;
  }
  return text;
}

/// Adds to the folders that a script may be in. A `cd` may be in a subshell, so none is dropped.
void follow_cd(const std::vector<std::string>& words, std::vector<fs::path>& folders) {
  // A folder that differs by task is most often one level down.
  const bool known = words.size() > 1 && !words.back().empty() && !words.back().starts_with('-');
  for (std::size_t i = folders.size(); i > 0 && folders.size() < kMaxFolders; --i) {
    fs::path next = folders[i - 1] / (known ? words.back() : "{}");
    if (std::ranges::count(folders, next) == 0) folders.push_back(std::move(next));
  }
}

std::uint64_t hash_of(const std::string& path) {
  struct stat status {};
  ::stat(path.c_str(), &status);
  if (std::cmp_greater(status.st_size, kMaxHashedBytes) || ::access(path.c_str(), R_OK) != 0) {
    return spool::checksum(
        fmt::format("{} {}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
  }
  const File file(path, O_RDONLY);
  spool::Checksum sum;
  std::string buffer(64 << 10, '\0');
  for (std::size_t at = 0, got = 0; (got = file.read_at(at, buffer)) > 0; at += got) {
    sum.add({buffer.data(), got});
  }
  return sum.finish();
}

bool is_interpreter(const std::string& word) {
  const std::string name = word == "." ? word : fs::path(word).filename().string();
  const std::size_t version = std::max<std::size_t>(name.find_last_not_of("0123456789.") + 1, 1);
  return listed(kInterpreters, std::string_view(name).substr(0, version));
}

bool has_script_extension(const std::string& path) {
  return listed(kScriptExtensions, fs::path(path).extension().string());
}

// Not by the mode: on some shared disks every file is executable.
bool looks_runnable(const std::string& path) {
  if (has_script_extension(path)) return true;
  const std::string head = first_bytes(path);
  return head.starts_with("#!") ||
         (head.starts_with("\177ELF") && ::access(path.c_str(), X_OK) == 0);
}

}  // namespace

std::vector<std::string> task_environment(const std::vector<std::string>& overrides) {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (std::ranges::none_of(kLoginPrefixes, [&](auto login) { return text.starts_with(login); })) {
      variables.emplace_back(text);
    }
  }
  for (const std::string& given : overrides) {
    const std::string name = given.substr(0, given.find('='));
    if (name.empty()) throw bad_input("--env " + given + ": write NAME or NAME=VALUE");
    if (name == given && std::getenv(name.c_str()) == nullptr) {
      throw bad_input("--env " + name + ": no such variable is set; write NAME=VALUE");
    }
    std::erase_if(variables, [&](const std::string& old) { return old.starts_with(name + "="); });
    variables.push_back(name == given ? name + "=" + variable(name.c_str()) : given);
  }
  return variables;
}

void require_program(const std::string& program, const core::JobSpec& job) {
  const std::optional<std::string> found = exec::find_program(program, job);
  if (!found) {
    const bool searched = program.find('/') == std::string::npos;
    if (searched && may_turn_up(program, job)) return;
    throw bad_input(fmt::format("cannot run {}: {}{}", formats::shell_quote(program),
                                searched ? "program not found in PATH" : "no such file",
                                advice_for(program, job)));
  }
  const std::string path = in_folder(job, *found);
  if (!is_file(path)) throw bad_input("cannot run " + program + ": it is not a file");
  if (::access(path.c_str(), X_OK) != 0) {
    throw bad_input("cannot run " + program + ": it is not executable; try `chmod +x` on it");
  }
  require_interpreter(program, path, job);
}

void require_script(const core::JobSpec& job) {
  std::vector<std::string> words = job.origin.words;
  if (words.size() == 1) {
    std::istringstream script(words[0]);
    words.assign(std::istream_iterator<std::string>(script), {});
  }
  // A name that needs no quotes holds no placeholder, and is the same to a shell.
  if (words.size() < 2 || !is_interpreter(words[0]) || words[1].starts_with('-') ||
      formats::shell_quote(words[1]) != words[1] || !has_script_extension(words[1])) {
    return;
  }
  // Shells and a few others look along PATH too.
  if (!is_file(in_folder(job, words[1])) && !exec::find_program(words[1], job)) {
    throw bad_input(fmt::format("cannot run {} {}: no such file", words[0], words[1]));
  }
}

void require_room(const core::Needs& needs) {
  if (needs.memory_bytes == 0) return;
  if (const std::uint64_t have = usable_memory_bytes(); needs.memory_bytes > have) {
    throw bad_input(fmt::format("--mem asks for {}, but this machine has {} of memory",
                                formats::format_size(needs.memory_bytes),
                                formats::format_size(have)));
  }
}

std::vector<core::Fingerprint> take_fingerprints(
    const std::vector<std::vector<std::string>>& commands, const core::JobSpec& job) {
  std::vector<core::Fingerprint> prints;
  const auto add = [&](const std::string& name, const std::string& path) {
    const auto same = [&](const core::Fingerprint& print) { return print.path == name; };
    if (is_file(path) && std::ranges::none_of(prints, same))
      prints.push_back({name, hash_of(path)});
  };
  std::vector<fs::path> folders(1);
  for (std::vector<std::string> words : commands) {
    for (std::string& word : words) word = expanded(word, job);
    if (words.empty()) continue;
    if (words[0] == "cd" || words[0] == "pushd") follow_cd(words, folders);
    if (const auto program = exec::find_program(words[0], job)) {
      add(words[0], in_folder(job, *program));
    }
    for (const fs::path& folder : folders) {
      for (std::size_t i = words[0].find('/') == std::string::npos ? 1 : 0; i < words.size(); ++i) {
        const fs::path typed = folder / words[i];
        const std::string name = folder.empty() ? words[i] : typed.lexically_normal().string();
        // The folder that `..` leads out of may be one that the tasks make.
        const std::string exact = in_folder(job, typed.string());
        const std::string path = is_file(exact) ? exact : in_folder(job, name);
        if (is_file(path) && (i == 0 || is_interpreter(words[i - 1]) || looks_runnable(path))) {
          add(name, path);
        }
      }
    }
  }
  return prints;
}

std::string changed_program(const core::JobSpec& before, const core::JobSpec& now) {
  for (const core::Fingerprint& print : before.origin.fingerprints) {
    if (std::ranges::count(now.origin.fingerprints, print) == 0) return print.path;
  }
  return {};
}

}  // namespace posse::client
