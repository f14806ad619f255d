#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/commit.hpp"

namespace posse::core {

/// Where each unfinished task of one job is, and the rules by which it moves:
///
///     parked --admit--> waiting --lease--> leased --settle--> final, and forgotten here
///                          ^-- release, retry, loss --'
///
/// Whatever has to be durable gathers in a `JobChange`.
class Ledger {
 public:
  /// A node is leased what it gets through in this time, which has to cover a refill.
  static constexpr Duration kLeaseAhead = std::chrono::milliseconds(200);

  /// A new job, open for inputs.
  Ledger(JobId id, SharedSpec spec);
  /// A stored job, open for inputs, with all its tasks parked. Its old leases wait for their
  /// holders until `deadline`.
  Ledger(JobId id, Backlog backlog, Instant deadline);

  /// The job cannot end between an `open` and its `close`.
  void open() { ++feeders_; }
  void close(bool inputs_complete);
  /// Adds a task per row, and returns their numbers.
  Range append(Inputs inputs);
  /// Lets the parked tasks in `range` run, and returns how many of `range` had not succeeded.
  std::uint64_t admit(Range range);
  /// Whether parked tasks may yet be admitted, or have been and the store does not know.
  [[nodiscard]] bool admitting() const {
    return (feeders_ > 0 && !parked_.empty()) || !change_.revived.empty();
  }
  /// Takes back tasks that had failed or been cancelled. Needs `!admitting()`.
  void requeue(const RangeMap<Tries>& tasks);

  /// Leases up to `count` waiting tasks to `holder`. Needs `waiting() > 0`.
  Grant lease(NodeId holder, std::uint64_t count);
  /// Records the result of an attempt, unless it is fenced off: `holder` has no such lease.
  void settle(NodeId holder, Result result);
  /// Takes back tasks that did not start.
  void release(NodeId holder, const Claim& claim);
  void mark_started(NodeId holder, const Claim& claim, Instant now);

  /// Keeps the leases of a holder that is gone until `deadline`, for a worker to claim.
  void orphan(NodeId holder, Instant deadline);
  /// Passes the leases that `claim` names to `holder`, and returns the parts that are stale.
  std::vector<Range> adopt(NodeId holder, const Claim& claim);
  /// Records as lost the orphans that nobody claimed in time; returns the next deadline.
  Instant expire(Instant now);

  void stop(Stop reason);
  /// Cancels tasks that wait now, and leased ones when they come back.
  void cancel(Range range);
  /// What holders must be told, if any of `range` has been stopped or cancelled.
  [[nodiscard]] std::vector<Halt> halts(Range range = kAllTasks) const;

  /// Whether there is something to commit, and taking it.
  [[nodiscard]] bool changed() const { return changed_; }
  JobChange take_change();

  [[nodiscard]] const SharedSpec& spec() const { return spec_; }
  [[nodiscard]] const Pace& pace() const { return pace_; }
  [[nodiscard]] Stop stopped() const { return stop_; }
  [[nodiscard]] bool ended() const;
  [[nodiscard]] std::uint64_t waiting() const { return waiting_.size(); }
  [[nodiscard]] std::uint64_t held_by(NodeId holder) const;
  [[nodiscard]] NodeId holder_of(TaskId task) const;
  /// The tasks that run, with the time each was heard of.
  [[nodiscard]] const std::map<TaskId, Instant>& running() const { return running_; }

 private:
  struct Lease {
    Epoch epoch{};
    NodeId holder{};
    Tries tries;
    bool parked = false;  ///< From before a restart, and not admitted since.
    Instant deadline;     ///< Of an orphan.

    bool operator==(const Lease&) const = default;
  };
  using Leased = RangeMap<Lease>::Entry;

  std::vector<RangeMap<Tries>::Entry> revive(Range range);
  void hold(Range range, const Lease& lease);
  template <typename Predicate>
  std::vector<Leased> unhold(Range range, const Predicate& wanted);
  std::vector<Leased> unhold(NodeId holder, const Claim& claim);
  void conclude(Lease lease, Result result);
  [[nodiscard]] TaskState judge(const Result& result, Tries& tries) const;
  void put_back(Range range, const Lease& lease);
  void record_cancelled(Range range, Tries tries);

  JobId id_;
  SharedSpec spec_;
  std::uint64_t total_ = 0;
  Epoch epoch_{};
  std::uint32_t feeders_ = 1;
  std::uint64_t failures_ = 0;
  Stop stop_ = Stop::None;
  Pace pace_{kLeaseAhead};

  RangeMap<Tries> parked_;
  RangeMap<Tries> waiting_;
  RangeMap<Lease> leases_;
  RangeSet withheld_;
  RangeSet doomed_;  ///< Leased tasks that were cancelled.
  std::map<NodeId, std::uint64_t> held_;
  std::map<TaskId, Instant> running_;

  JobChange change_;
  bool changed_ = true;
};

}  // namespace posse::core
