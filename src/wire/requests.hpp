#pragma once

// What a client asks of a server, and the answers. A client has one request out per connection.
// Any request may be answered with a `Refusal`, and any wait may be broken by a `Trouble`.

#include <cstdint>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "core/messages.hpp"

namespace posse::wire {

/// Creates a job that stays open until its last `Feed`.
struct Submit {
  core::SharedSpec spec;
};

/// Opens a job again until its last `Feed`. In a job that has ended, each task that has not
/// succeeded may be admitted again, and `spec` replaces the description. In one that still runs,
/// the failed and cancelled tasks are queued at once, and `spec` must be empty.
struct Reopen {
  core::JobId job{};
  core::SharedSpec spec;
  bool insist = false;  ///< Even a task that `no_rerun` has failed may run again.
};

struct Feed {
  core::JobId job{};
  std::vector<core::Range> admit;  ///< Tasks of a reopened job that may run.
  core::Inputs inputs;             ///< New tasks.
  bool last = false;
  bool complete = false;  ///< With `last`: no input was left unread.
};

struct StopJob {
  core::JobId job{};
  core::Stop reason = core::Stop::Cancelled;
};

struct CancelTask {
  core::JobId job{};
  core::TaskId task = 0;
};

/// Answers each of the above, once what it did is durable.
struct Receipt {
  core::JobId job{};
  std::uint64_t admitted = 0;
  std::uint64_t waiting = 0;
  bool stopped = false;  ///< The job takes no more tasks.
};

/// A job's durable counts.
struct Tally {
  std::uint64_t total = 0;
  std::uint64_t succeeded = 0;
  std::uint64_t failed = 0;
  std::uint64_t cancelled = 0;  ///< One by one; a stopped job's other tasks have no record.
  std::uint64_t running = 0;
  std::uint64_t strays = 0;  ///< Attempts that left processes to be killed.
  core::Stop stop = core::Stop::None;
  bool inputs_complete = false;
  bool ended = false;
  bool live = false;  ///< A server is running it. Neither live nor ended means a crash.
  /// Of the failed and cancelled, those that an earlier run left and this one has not taken up.
  std::uint64_t left_out = 0;
};

struct GetJob {
  core::JobId job{};
};

struct JobInfo {
  core::JobId job{};
  core::SharedSpec spec;
  Tally tally;
  core::WallTime created;
  core::WallTime finished;  ///< Zero unless it has ended.
  std::string spool;
  std::string damage;  ///< What a repair of the store found, until the job is reopened.
};

/// Asks for the first page of the tasks in `range`.
struct GetTasks {
  /// Skips pages that surely hold no such task.
  enum class Filter : std::uint8_t { All, Recorded, Failed, Repeated };

  core::JobId job{};
  core::Range range;
  Filter filter = Filter::All;
  bool inputs = true;
  bool results = true;
};

/// Asks for final results whose output has not been delivered. While a job lives, the answer waits
/// for a commit later than `seen`.
struct Follow {
  core::JobId job{};
  std::uint64_t seen = 0;
  /// If set, `range` holds tasks, and the page ends at the first that is unfinished. Otherwise it
  /// holds tickets, and results come in the order they were recorded.
  bool ordered = false;
  core::Range range;
  bool inputs = false;
  std::vector<core::Range> delivered;  ///< The tickets of what the client has written out since.
};

/// What became of an attempt's output. Stored, so never renumber.
enum class Shown : std::uint8_t { Unseen, Delivered, Expired };

struct Record {
  core::Result result;
  std::uint64_t ticket = 0;  ///< Names the record; a later record has a higher one.
  Shown shown = Shown::Unseen;
};

struct Chunk {
  core::TaskId first = 0;
  core::Inputs inputs;

  [[nodiscard]] core::Range range() const { return {first, first + inputs.count}; }
};

struct Page {
  core::Range range;  ///< What the page covers; go on from its end. Empty if there is no more.
  /// By task and then by age, except that an unordered `Follow` has them by age alone.
  std::vector<Record> records;
  std::vector<core::Result> running;  ///< Only task, node and start are set.
  std::vector<Chunk> inputs;
  Tally tally;
  std::uint64_t serial = 0;  ///< Of the last commit that the page reflects.
  bool more = false;         ///< A `Follow` need not wait for a commit to get further.
};

/// Storing has to wait, for the reason given.
struct Trouble {
  std::string text;
};

struct Refusal {
  Error::Cause cause = Error::Cause::System;
  std::string text;
};

}  // namespace posse::wire
