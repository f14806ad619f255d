#pragma once

#include <functional>
#include <optional>

#include "client/run.hpp"

namespace posse::client {

/// Waits for a job to end, and meanwhile shows its output. It pulls results from the store a page
/// at a time, so neither a slow reader nor a slow first task costs it memory.
class Follower {
 public:
  struct Options {
    core::JobId job{};
    bool show_output = true;
    bool keep_order = false;
    bool with_inputs = false;
  };

  Follower(std::function<Fd()> connect, Feeder& feeder, Audience& audience,
           const Interrupt& interrupt, const Options& options);

  /// Stops the job on an interrupt, or when the audience has no reader left.
  void run();
  [[nodiscard]] bool reader_gone() const { return reader_gone_; }

 private:
  struct GaveUp {};

  /// Fetches and shows one page; returns whether the job has ended and nothing is left.
  bool step();
  void attend();
  void tell_trouble(const std::string& why);

  std::function<Fd()> connect_;
  Feeder& feeder_;
  Audience& audience_;
  const Interrupt& interrupt_;
  Options options_;
  Connection server_;

  wire::Follow request_;
  wire::Tally tally_;
  bool reader_gone_ = false;
  bool told_of_input_ = false;
  bool told_of_wait_ = false;
  std::optional<core::Instant> trouble_told_at_;
  std::optional<Connection> stopper_;
  core::Instant stopped_at_;
};

}  // namespace posse::client
