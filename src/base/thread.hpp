#pragma once

#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

#include "base/error.hpp"

namespace posse {

/// Starts a thread that takes no signals, so that they all interrupt the main thread.
template <typename Work>
std::thread start_thread(Work work) {
  struct Masked {
    sigset_t before{};
    Masked() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~Masked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  } const masked;
  try {
    return std::thread(std::move(work));
  } catch (const std::system_error& error) {
    throw system_error("cannot start a thread", error.code().value());
  }
}

}  // namespace posse
