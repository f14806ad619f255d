#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "core/job.hpp"
#include "store/lock.hpp"

namespace posse::node {

/// A server and a worker in this process, for one run. They speak to each other and to clients
/// through sockets, as they would across machines.
class EmbeddedPool {
 public:
  struct Options {
    std::string folder;
    core::JobId job{};
    core::Needs needs;  ///< Of each task.
    std::uint32_t slots = 1;
    std::uint64_t keep_bytes = 0;
    /// Called again and again while the tasks of a killed run are still dying. May throw.
    std::function<void()> wait;
  };

  /// Throws `Error` (damaged) if the store needs `salvage`. The lock must outlive the pool.
  EmbeddedPool(store::Lock& lock, const Options& options);
  /// Kills any task that still runs, and waits until it is gone.
  ~EmbeddedPool();

  /// A new client's connection to the server.
  [[nodiscard]] Fd connect();

  /// Fewer than asked for, if the limits on files or processes allow no more.
  [[nodiscard]] std::uint32_t slots() const;
  /// See `exec::Nursery::group`.
  [[nodiscard]] pid_t keeper_group() const;

  /// Ends the pool, and returns the bytes of delivered output that the job keeps.
  std::uint64_t close();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace posse::node
