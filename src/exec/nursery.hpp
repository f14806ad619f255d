#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string_view>

#include "base/file.hpp"
#include "exec/start_journal.hpp"

namespace posse::exec {

/// The name under which this program runs as the nursery and its keepers. It does not contain
/// "posse", so that `pkill -9 posse` leaves them alive to clean up.
inline constexpr std::string_view kKeeperName = "task-keeper";

/// A small process with one thread that forks keepers, which a worker with threads and a large
/// heap could do neither safely nor quickly. It also kills what a killed keeper leaves behind.
class Nursery {
 public:
  /// Starts this program again under `kKeeperName`; its `main` must then call `nursery_main`.
  explicit Nursery(const StartJournal& journal);
  Nursery(const Nursery&) = delete;
  Nursery& operator=(const Nursery&) = delete;
  /// Waits for the keepers to end, which they do when their sockets are closed.
  ~Nursery();

  /// A socket to a new keeper. It closes only when the keeper and all below it are gone.
  [[nodiscard]] Fd hire() const;

  /// SIGTSTP to this process group holds all tasks still, until SIGCONT.
  [[nodiscard]] pid_t group() const { return pid_; }

 private:
  Fd control_;
  pid_t pid_ = 0;
};

int nursery_main();

/// What the limits on files and processes leave room for; at least one of each.
struct Room {
  std::uint32_t keepers = 1;
  std::uint32_t sockets = 1;  ///< Of which each keeper takes one.
};

/// Lifts this process's limit on open files as far as it may go. Tasks keep the limit that their
/// nursery started with.
[[nodiscard]] Room make_room();

}  // namespace posse::exec
