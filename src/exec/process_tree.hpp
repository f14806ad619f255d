#pragma once

// The processes below this one. A subreaper keeps all its descendants below it, however they fork
// or change session, so these calls miss none.

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <vector>

namespace posse::exec {

/// Throws `Error` unless /proc shows this process's children under the numbers it knows them by.
void require_proc();

/// Parents come before their children. Children that are `spared` are left out with all theirs.
[[nodiscard]] std::vector<pid_t> descendants(const std::function<bool(pid_t)>& spared = {});

void signal_descendants(int signal);

/// Kills and reaps all descendants but the `spared`, and returns once they are gone.
void kill_descendants(const std::function<bool(pid_t)>& spared = {});

/// The memory that the descendants hold. Below `threshold` this is a quick overestimate; above, it
/// counts shared pages once and leaves out mapped files, which the kernel can drop.
[[nodiscard]] std::uint64_t descendants_memory_bytes(std::uint64_t threshold);

/// How many processes the kernel has killed for memory since it started.
[[nodiscard]] std::uint64_t kernel_memory_kills();

}  // namespace posse::exec
