#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/basics.hpp"

namespace posse::core {

/// Bytes in one of a job's output segments.
struct Extent {
  std::uint32_t segment = 0;
  std::uint32_t length = 0;
  std::uint64_t offset = 0;
  std::uint64_t checksum = 0;

  bool operator==(const Extent&) const = default;
};

inline constexpr std::uint32_t kMaxExtentBytes = 8 << 20;

/// One captured stream. Small output travels as `bytes`, until the store turns it into an extent.
struct Output {
  std::string bytes;
  std::vector<Extent> extents;

  [[nodiscard]] std::uint64_t size() const {
    std::uint64_t total = bytes.size();
    for (const Extent& extent : extents) total += extent.length;
    return total;
  }

  bool operator==(const Output&) const = default;
};

/// How an attempt ended. Stored, so never renumber.
enum class Outcome : std::uint8_t {
  Exited,       ///< `code` is the exit status.
  Signalled,    ///< `code` is the signal.
  TimedOut,     ///< Ended for running past its time limit.
  OutOfMemory,  ///< Ended for its memory, by its own limit or by the kernel.
  NotStarted,   ///< `code` is what a shell would have exited with.
  OutputCut,    ///< Its output could not be stored whole.
  Halted,       ///< Ended, or never started, on request.
  Lost,         ///< Whoever ran it is gone, and its fate is unknown.
};

/// Stored, so never renumber.
enum class TaskState : std::uint8_t { Waiting, Running, Succeeded, Failed, Cancelled };

/// The record of one attempt.
struct Result {
  TaskId task = 0;
  Epoch epoch{};
  std::uint32_t attempt = 0;  ///< From 1. A task cancelled while it waited repeats its last number.
  Outcome outcome = Outcome::Exited;
  std::int32_t code = 0;
  /// Where the attempt leaves its task. The server decides; `Waiting` means another attempt.
  TaskState state = TaskState::Waiting;
  bool strays_killed = false;  ///< It left processes behind that had to be ended.
  WallTime started;            ///< Zero if unknown.
  Duration elapsed{};
  Duration cpu{};
  std::uint64_t peak_bytes = 0;
  std::string detail;  ///< The cause in words, where the outcome alone does not tell.
  std::string node;
  Output out;
  Output err;
  std::string last_errors;  ///< The end of `err` if it failed, which stays when output expires.

  [[nodiscard]] bool succeeded() const { return outcome == Outcome::Exited && code == 0; }
  [[nodiscard]] bool final() const { return state != TaskState::Waiting; }
  [[nodiscard]] std::uint64_t output_bytes() const { return out.size() + err.size(); }

  bool operator==(const Result&) const = default;
};

}  // namespace posse::core
