#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "exec/launcher.hpp"
#include "exec/wakeups.hpp"
#include "spool/spool.hpp"
#include "wire/channel.hpp"

namespace posse::exec {

/// A keeper's standing: the job it serves, and its line to the worker during a shift.
/// Whatever uses the line throws `Error` (unreachable) once the worker is gone.
class Post {
 public:
  explicit Post(Fd socket);

  /// Waits for the next shift, taking up any new duty on the way.
  wire::Shift next_shift();

  /// Takes in the worker's orders, waiting up to `timeout_ms` for one.
  void read_orders(int timeout_ms);
  /// Whether the shift is to start no more tasks.
  [[nodiscard]] bool closing() const { return closing_; }
  [[nodiscard]] bool to_be_killed(core::TaskId task) const;

  /// Repeats `work` for as long as it fails for want of space, and tells the user why once.
  /// Returns false if `task` is to be killed meanwhile.
  bool persist(core::TaskId task, const std::function<void()>& work);

  void add(core::Result result);
  /// When the results so far should go out, should `running` still run.
  [[nodiscard]] core::Instant report_due(core::TaskId running) const;
  /// Sends the results so far, once their output is on disk, and closes the shift.
  void report(core::TaskId unstarted);

  /// Whether the kernel has killed for memory since about the time the current task started.
  bool kernel_killed_for_memory();

  [[nodiscard]] int socket() const { return channel_.fd(); }
  [[nodiscard]] Wakeups& wakeups() { return wakeups_; }
  [[nodiscard]] const wire::Duty& duty() const { return duty_; }
  [[nodiscard]] Launcher& launcher() { return *launcher_; }
  [[nodiscard]] spool::Spool& spool() { return *spool_; }
  [[nodiscard]] std::uint32_t segment() const { return 1 + duty_.slot % spool::kSlotSegments; }

 private:
  void obey(const wire::Message& order);

  wire::Channel channel_;
  Wakeups wakeups_;
  wire::Duty duty_;
  std::optional<Launcher> launcher_;
  std::optional<spool::Spool> spool_;

  core::TaskId shift_end_ = 0;
  core::Instant deadline_;
  bool closing_ = false;
  bool ran_out_of_space_ = false;
  std::vector<core::Range> kills_;
  std::vector<core::Result> results_;
  std::size_t inline_bytes_ = 0;

  std::uint64_t memory_kills_ = 0;
  core::Instant memory_kills_read_;
};

}  // namespace posse::exec
