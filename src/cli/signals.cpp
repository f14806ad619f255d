#include "cli/signals.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "base/clock.hpp"

namespace posse::cli {
namespace {

using namespace std::chrono_literals;

// A signal handler can reach nothing else.
std::atomic<client::Interrupt*> target = nullptr;
std::atomic<pid_t> keepers = 0;
std::atomic<bool> typed = false;
std::atomic<std::chrono::microseconds> first_signal_at;

/// Without SA_RESTART, so that a write to a reader who has stalled comes back.
void handle(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO;
  ::sigaction(signal, &action, nullptr);
}

bool ignored(int signal) {
  struct sigaction action {};
  ::sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

void on_interrupt(int signal, siginfo_t* info, void*) {
  const int saved = errno;
  if (signal == SIGINT && info->si_code == SI_KERNEL) typed = true;
  client::Interrupt* interrupt = target;
  const auto now = steady_now().time_since_epoch();
  // `timeout` and some terminals send one request as two signals.
  if (interrupt == nullptr || (interrupt->raised() && now - first_signal_at.load() > 300ms)) {
    pass_on_typed_interrupt();
    ::_exit(130);
  }
  if (!interrupt->raised()) first_signal_at = now;
  interrupt->raise();
  // The signal may have come just before a write that blocks, so more keep coming.
  const itimerval repeat{{0, 100'000}, {0, 100'000}};
  ::setitimer(ITIMER_REAL, &repeat, nullptr);
  errno = saved;
}

void on_suspend(int, siginfo_t*, void*) {
  const int saved = errno;
  const pid_t group = keepers;
  if (group > 0) ::kill(-group, SIGTSTP);
  ::raise(SIGSTOP);
  if (group > 0) ::kill(-group, SIGCONT);
  errno = saved;
}

}  // namespace

SignalRelay::SignalRelay(client::Interrupt& interrupt) {
  target = &interrupt;
  handle(SIGALRM, [](int, siginfo_t*, void*) {});
  handle(SIGTERM, on_interrupt);
  // As under nohup.
  if (!ignored(SIGHUP)) handle(SIGHUP, on_interrupt);
  if (!ignored(SIGTSTP)) handle(SIGTSTP, on_suspend);
}

SignalRelay::~SignalRelay() {
  target = nullptr;
  keepers = 0;
}

void SignalRelay::suspend_with(pid_t keeper_group) { keepers = keeper_group; }

void exit_on_interrupt() { handle(SIGINT, on_interrupt); }

void pass_on_typed_interrupt() {
  // The leader of a session has no shell above it at this terminal.
  if (!typed || ::getsid(0) == ::getpid()) return;
  ::signal(SIGINT, SIG_DFL);
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  ::sigprocmask(SIG_UNBLOCK, &interrupt, nullptr);
  ::raise(SIGINT);
}

}  // namespace posse::cli
