#include "exec/wakeups.hpp"

#include <sys/signalfd.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <initializer_list>

#include "base/clock.hpp"
#include "base/error.hpp"

namespace posse::exec {
namespace {

using namespace std::chrono_literals;

sigset_t set_of(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

}  // namespace

Wakeups::Wakeups() {
  const sigset_t set = set_of({SIGCHLD, SIGALRM, SIGTSTP});
  signals_ = Fd(::signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals_) throw system_error("cannot watch for signals");
}

void Wakeups::wake_by(core::Instant time) {
  if (time >= armed_) return;
  armed_ = time;
  // Zero would disarm it.
  const core::Duration left = std::max<core::Duration>(time - steady_now(), 1us);
  const itimerval once{{}, {left / 1s, (left % 1s).count()}};
  ::setitimer(ITIMER_REAL, &once, nullptr);
}

bool Wakeups::take() {
  std::array<signalfd_siginfo, 3> signals;
  const ssize_t got = ::read(fd(), signals.data(), sizeof signals);
  bool suspended = false;
  for (ssize_t i = 0; i < got / ssize_t{sizeof signals[0]}; ++i) {
    if (signals[i].ssi_signo == SIGALRM) armed_ = core::Instant::max();
    suspended |= signals[i].ssi_signo == SIGTSTP;
  }
  return suspended;
}

bool Wakeups::continued() {
  const sigset_t set = set_of({SIGCONT});
  const timespec moment{0, 100'000'000};
  return ::sigtimedwait(&set, nullptr, &moment) == SIGCONT;
}

}  // namespace posse::exec
