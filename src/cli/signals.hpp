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

/// Has INT end the process with status 130, for as long as there is nothing to stop.
void exit_on_interrupt();

/// Ends the process by the signal itself, if Ctrl-C was typed under a shell. The shell reports 130
/// either way, but goes on with its script or loop unless its child died of the signal.
void pass_on_typed_interrupt();

}  // namespace posse::cli
