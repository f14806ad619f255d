#pragma once

#include "base/file.hpp"
#include "core/basics.hpp"

namespace posse::exec {

/// What wakes a keeper besides output and orders: an exit, a deadline, or Ctrl-Z. They come as
/// signals, which must be blocked, on one descriptor.
class Wakeups {
 public:
  Wakeups();

  [[nodiscard]] int fd() const { return signals_.get(); }

  /// Makes `fd` readable by `time`, and perhaps earlier. One timer serves a whole shift: giving
  /// each wait a time-out of its own costs 1% of starting a process.
  void wake_by(core::Instant time);

  /// Clears what has come, and says whether the run has been suspended.
  bool take();
  /// Waits a moment, and says whether the run has been continued.
  static bool continued();

 private:
  Fd signals_;
  core::Instant armed_ = core::Instant::max();
};

}  // namespace posse::exec
