#pragma once

// Facts about this machine and this process.

#include <cstdint>
#include <string>
#include <string_view>

namespace posse {

[[nodiscard]] std::string host_name();
/// The user's number. Names would need NSS, which can hang or be missing on a compute node.
[[nodiscard]] std::string user_id();
[[nodiscard]] std::string home_folder();
[[nodiscard]] std::string current_folder();
[[nodiscard]] std::string absolute_path(const std::string& path);

/// An environment variable; empty if it is not set.
[[nodiscard]] std::string variable(const char* name);

/// What this process may use, given its affinity and its cgroup.
[[nodiscard]] std::uint32_t usable_cpus();
[[nodiscard]] std::uint64_t usable_memory_bytes();

/// The number after the line that starts with `key` in a file of /proc or /sys; 0 if there is none.
[[nodiscard]] std::uint64_t number_after(const std::string& text, std::string_view key);

}  // namespace posse
