#include "base/machine.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "base/error.hpp"
#include "base/file.hpp"

namespace posse {
namespace {

/// The folder of this process's cgroup and those above it, for version 1's `controller` or else
/// for version 2. In a container the inner ones may not exist.
std::vector<std::string> cgroup_folders(const std::string& controller) {
  const std::string text = "\n" + read_if_present("/proc/self/cgroup");
  std::string root = "/sys/fs/cgroup/" + controller;
  std::size_t at = std::min(text.find(":" + controller + ":"), text.find(":" + controller + ","));
  if (at == std::string::npos) {
    root = "/sys/fs/cgroup";
    at = text.find("\n0::");
  }
  std::vector<std::string> folders;
  if (at = text.find('/', at); at == std::string::npos) return folders;
  for (std::string path = text.substr(at, text.find('\n', at) - at) + "/"; !path.empty();) {
    path.resize(path.rfind('/'));
    folders.push_back(root + path);
  }
  return folders;
}

/// The numbers that a file starts with. "max" and "-1", which mean no limit, read as 0.
std::array<std::uint64_t, 2> numbers_in(const std::string& path) {
  const std::string text = read_if_present(path);
  char* rest = nullptr;
  const long long first = std::strtoll(text.c_str(), &rest, 10);
  return {static_cast<std::uint64_t>(std::max(first, 0LL)), std::strtoull(rest, nullptr, 10)};
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string user_id() { return std::to_string(::geteuid()); }

std::string home_folder() { return variable("HOME"); }

std::string current_folder() {
  std::error_code error;
  std::string folder = std::filesystem::current_path(error);
  if (error) throw system_error("cannot find the current folder", error.value());
  return folder;
}

std::string absolute_path(const std::string& path) {
  std::string whole = path.starts_with('/') ? path : current_folder() + "/" + path;
  while (whole.size() > 1 && whole.back() == '/') whole.pop_back();
  return whole;
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::uint32_t usable_cpus() {
  std::array<cpu_set_t, 8> mask{};  // One set holds only 1024.
  std::uint64_t cpus = ::sched_getaffinity(0, sizeof mask, mask.data()) == 0
                           ? CPU_COUNT_S(sizeof mask, mask.data())
                           : 1;
  for (const std::string& folder : cgroup_folders("cpu")) {
    auto [quota, period] = numbers_in(folder + "/cpu.max");
    if (period == 0) {
      quota = numbers_in(folder + "/cpu.cfs_quota_us")[0];
      period = quota == 0 ? 0 : numbers_in(folder + "/cpu.cfs_period_us")[0];
    }
    if (quota > 0 && period > 0) cpus = std::min(cpus, (quota + period - 1) / period);
  }
  return static_cast<std::uint32_t>(cpus);
}

std::uint64_t usable_memory_bytes() {
  std::uint64_t bytes = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  for (const std::string& folder : cgroup_folders("memory")) {
    for (const char* file : {"/memory.max", "/memory.limit_in_bytes"}) {
      if (const std::uint64_t limit = numbers_in(folder + file)[0]) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

std::uint64_t number_after(const std::string& text, std::string_view key) {
  for (std::size_t at = 0; (at = text.find(key, at)) != std::string::npos; ++at) {
    if (at == 0 || text[at - 1] == '\n') return std::strtoull(&text[at + key.size()], nullptr, 10);
  }
  return 0;
}

}  // namespace posse
