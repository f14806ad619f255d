#include "exec/process_tree.hpp"

#include <dirent.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <string>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/machine.hpp"

namespace posse::exec {
namespace {

std::string proc(pid_t pid) { return "/proc/" + std::to_string(pid); }

void add_children(pid_t pid, std::vector<pid_t>& found) {
  const std::string threads = proc(pid) + "/task/";
  DIR* folder = ::opendir(threads.c_str());
  if (folder == nullptr) return;
  while (const dirent* thread = ::readdir(folder)) {
    if (thread->d_name[0] == '.') continue;
    const std::string list = read_if_present(threads + thread->d_name + "/children");
    char* rest = nullptr;
    for (const char* at = list.c_str(); const long child = std::strtol(at, &rest, 10); at = rest) {
      found.push_back(static_cast<pid_t>(child));
    }
  }
  ::closedir(folder);
}

std::uint64_t resident_bytes(pid_t pid) {
  const std::string statm = read_if_present(proc(pid) + "/statm");
  const std::size_t second = statm.find(' ');
  if (second == std::string::npos) return 0;
  return std::strtoull(&statm[second], nullptr, 10) * ::sysconf(_SC_PAGESIZE);
}

std::uint64_t proportional_bytes(pid_t pid) {
  const std::string rollup = read_if_present(proc(pid) + "/smaps_rollup");
  // A set-uid program hides this file, and kernels before 5.3 do not tell files apart.
  if (rollup.empty()) return resident_bytes(pid);
  return (number_after(rollup, "Pss:") - number_after(rollup, "Pss_File:")) * 1024;
}

}  // namespace

void require_proc() {
  const std::string self = std::to_string(::getpid());
  std::array<char, 32> link{};
  if (::readlink("/proc/self", link.data(), link.size() - 1) < 0 || link.data() != self ||
      ::access(("/proc/self/task/" + self + "/children").c_str(), R_OK) != 0) {
    throw Error(Error::Cause::System,
                "cannot keep track of tasks: /proc must be mounted for this PID namespace, by a "
                "kernel with CONFIG_PROC_CHILDREN");
  }
}

std::vector<pid_t> descendants(const std::function<bool(pid_t)>& spared) {
  std::vector<pid_t> found;
  add_children(::getpid(), found);
  if (spared) std::erase_if(found, spared);
  for (std::size_t next = 0; next < found.size(); ++next) add_children(found[next], found);
  return found;
}

void signal_descendants(int signal) {
  for (const pid_t pid : descendants()) ::kill(pid, signal);
}

void kill_descendants(const std::function<bool(pid_t)>& spared) {
  // A process may fork between being listed and being killed; its child is in the next list.
  for (std::vector<pid_t> pids; !(pids = descendants(spared)).empty(); ::usleep(1000)) {
    for (const pid_t pid : pids) ::kill(pid, SIGKILL);
    for (const pid_t pid : pids) ::waitpid(pid, nullptr, WNOHANG | __WALL);
  }
}

std::uint64_t descendants_memory_bytes(std::uint64_t threshold) {
  const std::vector<pid_t> pids = descendants();
  std::uint64_t bytes = 0;
  for (const pid_t pid : pids) bytes += resident_bytes(pid);
  if (bytes <= threshold) return bytes;
  bytes = 0;
  for (const pid_t pid : pids) bytes += proportional_bytes(pid);
  return bytes;
}

std::uint64_t kernel_memory_kills() {
  return number_after(read_if_present("/proc/vmstat"), "oom_kill ");
}

}  // namespace posse::exec
