#pragma once

#include <sys/types.h>

#include "client/interrupt.hpp"

namespace posse::cli {

/// Turns INT, TERM and HUP into `interrupt`, for as long as this lives. A second one ends the
/// process at once, and the keepers then kill the tasks. Only one may exist at a time.
class SignalRelay {
 public:
  explicit SignalRelay(client::Interrupt& interrupt);
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay();

  /// Has Ctrl-Z suspend the tasks of these keepers along with the run.
  static void suspend_with(pid_t keeper_group);
};

}  // namespace posse::cli
