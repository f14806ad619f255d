#pragma once

// What a server and its workers say to each other, as values. Encoding lives in wire/.

#include <cstdint>
#include <variant>
#include <vector>

#include "core/inputs.hpp"
#include "core/job.hpp"
#include "core/result.hpp"

namespace posse::core {

/// Names a lease or any part of one, so a lease is split by naming less of it.
struct Claim {
  JobId job{};
  Range range;
  Epoch epoch{};

  bool operator==(const Claim&) const = default;
};

/// A worker's first message on each connection. It claims all that it has yet to account for.
struct Hello {
  Ad ad;
  std::vector<Claim> claims;
};

/// A worker's news, kept and sent again until it is acknowledged.
struct Report {
  std::uint64_t serial = 0;
  JobId job{};
  std::vector<Result> results;
  std::vector<Claim> released;  ///< Given up unstarted, before this was sent.
  std::vector<Claim> started;
};

/// Precedes a job's first grant on a connection.
struct JobBegan {
  JobId job{};
  SharedSpec spec;
};

struct JobEnded {
  JobId job{};
};

/// A lease, with what is needed to run it. The server's driver fills in `inputs`.
struct Grant {
  Claim lease;
  std::uint32_t attempt = 1;
  bool last_try = true;  ///< A failure will not be retried.
  Inputs inputs;
};

/// Start none of these tasks and give them back; with `kill`, end those that run.
struct Halt {
  Claim tasks;
  bool kill = false;
};

/// Give back up to `count` tasks that have not started, because a slot is idle elsewhere.
struct Recall {
  JobId job{};
  std::uint64_t count = 0;
};

/// Reports up to `serial` are durable.
struct Ack {
  std::uint64_t serial = 0;
};

using Order = std::variant<JobBegan, JobEnded, Grant, Halt, Recall, Ack>;

}  // namespace posse::core
