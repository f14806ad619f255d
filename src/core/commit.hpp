#pragma once

// What the server asks of its store, and what it gets back after a restart.

#include <cstdint>
#include <vector>

#include "core/messages.hpp"
#include "core/range_map.hpp"

namespace posse::core {

/// What a task has used up. Only `attempts` outlasts a resume or a retry by the user.
struct Tries {
  std::uint32_t attempts = 0;
  std::uint32_t failures = 0;
  std::uint32_t losses = 0;

  bool operator==(const Tries&) const = default;
};

/// All that happened to a job since the last commit.
struct JobChange {
  JobId job{};
  SharedSpec submitted;        ///< Set if the job is new.
  std::vector<Inputs> inputs;  ///< Of further tasks, numbered on from the last.
  bool inputs_complete = false;
  /// Tasks that are to run again, so that any failure or cancellation of theirs is taken back.
  RangeSet revived;
  std::vector<Result> results;
  /// Every lease that is out, so that a restarted server knows which tasks may have started.
  std::vector<Claim> leases;
  Epoch epoch{};
  Stop stop = Stop::None;
  bool ended = false;
};

/// Becomes durable as a whole or not at all.
struct Commit {
  std::uint64_t serial = 0;
  std::vector<JobChange> changes;
  /// To be sent once the commit is durable; named here so that their inputs can be read with it.
  std::vector<Claim> grants;
};

/// The unfinished part of a stored job.
struct Backlog {
  SharedSpec spec;
  std::uint64_t total = 0;
  Epoch epoch{};
  RangeMap<Tries> tasks;
  std::vector<Claim> leases;  ///< Those of `tasks` that may have started.
  RangeSet withheld;          ///< Failed for an unknown fate, and not to run again.
};

}  // namespace posse::core
