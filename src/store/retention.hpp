#pragma once

// `runs/kept` lists the jobs that hold delivered output, a line each: the job's number and its
// bytes, oldest delivery first. It spares each run from opening every store. A run enters itself
// as "?" when it starts, so that a later one looks at it should it be killed.

#include <cstdint>

#include "store/state_folder.hpp"

namespace posse::store {

inline constexpr std::uint64_t kDefaultKeepBytes = std::uint64_t{1} << 30;
inline constexpr std::size_t kMaxKeepingJobs = 5000;

void note_run_began(const StateFolder& state, core::JobId job);

/// Expires the delivered output of other jobs, oldest first, until with the `kept_bytes` of this
/// one there are at most `keep_bytes`. Jobs that are in use or cannot be opened are left for later.
void note_run_ended(const StateFolder& state, core::JobId job, std::uint64_t kept_bytes,
                    std::uint64_t keep_bytes);

}  // namespace posse::store
