#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "client/connection.hpp"
#include "client/input_matcher.hpp"
#include "client/interrupt.hpp"

namespace posse::client {

/// Gives the next inputs, or nothing at their end. May wait, but not once `Interrupt::input_fd` is
/// readable.
using InputSource = std::function<std::optional<core::Inputs>()>;

/// Sends a job its inputs from a thread of its own, so that a slow source holds up no output and a
/// slow reader no input.
class Feeder {
 public:
  /// The job has `total` tasks already. With no `source`, all of those are let run. `size` is the
  /// number of rows in it, if that is known.
  Feeder(Fd socket, core::JobId job, std::uint64_t total, InputSource source,
         std::optional<std::uint64_t> size, bool keep_order, const Interrupt& interrupt);
  Feeder(const Feeder&) = delete;
  Feeder& operator=(const Feeder&) = delete;
  ~Feeder() { finish(); }

  /// Stops reading input, and waits for the thread.
  void finish();

  /// The first tasks, in the order of their inputs, that `pass` has not been told of.
  /// Needs `keep_order`.
  [[nodiscard]] core::Range next_in_order();
  void pass(core::TaskId end);

  /// What was wrong with the input. The tasks before it still run.
  [[nodiscard]] std::optional<Error> error();
  /// The inputs that matched a task that needs no running.
  [[nodiscard]] std::uint64_t skipped() const { return skipped_; }
  /// Whether `skipped` is final.
  [[nodiscard]] bool done() const { return done_; }

 private:
  void feed_all();
  /// Returns whether more is wanted.
  bool feed(std::vector<InputMatcher::Step> steps);
  void enqueue(core::Range tasks);

  Connection connection_;
  core::JobId job_;
  std::uint64_t total_;
  InputSource source_;
  std::optional<std::uint64_t> unread_;
  bool keep_order_;
  const Interrupt& interrupt_;
  std::uint64_t fed_rows_ = 0;
  std::uint64_t fed_bytes_ = 0;
  std::atomic<std::uint64_t> skipped_ = 0;
  std::atomic<bool> done_ = false;

  std::mutex mutex_;
  std::deque<core::Range> order_;
  std::optional<Error> error_;
  std::thread thread_;
};

}  // namespace posse::client
