#pragma once

#include <poll.h>
#include <sys/eventfd.h>

#include <atomic>

#include "base/error.hpp"
#include "base/file.hpp"

namespace posse::client {

/// Asks a run to stop, from a signal handler or any thread.
class Interrupt {
 public:
  Interrupt() : event_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    if (!event_) throw system_error("cannot create an event");
  }

  void raise() {
    raised_ = true;
    end_input();
  }
  [[nodiscard]] bool raised() const { return raised_; }

  /// Readable once no more input is wanted: after `raise`, or when the job has stopped otherwise.
  [[nodiscard]] int input_fd() const { return event_.get(); }
  void end_input() const { ::eventfd_write(event_.get(), 1); }
  [[nodiscard]] bool input_ended(int wait_ms = 0) const {
    pollfd watch{event_.get(), POLLIN, 0};
    return ::poll(&watch, 1, wait_ms) > 0;
  }

 private:
  Fd event_;
  std::atomic<bool> raised_ = false;
};

}  // namespace posse::client
