#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "core/messages.hpp"

namespace posse::core {

/// A slot runs a few tasks in a row, a *shift*, so that short tasks cost one exchange per batch.
/// After this long, or once another slot is idle, it starts no more and gives the rest back.
inline constexpr Duration kShiftLength = std::chrono::milliseconds(50);

/// A slot's news: sent when it stops starting tasks, and again if one still ran then.
struct ShiftReport {
  std::vector<Result> results;
  /// The first task that the slot will not start. Any before it without a result still runs.
  TaskId unstarted = 0;
};

/// Decides what each of a node's slots runs. Call any of the event methods, then `step`, and carry
/// out what it returns.
class Worker {
 public:
  struct Shift {
    std::uint32_t slot = 0;
    SharedSpec spec;
    Grant tasks;
  };
  /// End the shift after the current task, and kill that task if it is in `kill`.
  struct Recess {
    std::uint32_t slot = 0;
    Range kill;
  };
  struct Actions {
    std::vector<Recess> recesses;
    std::vector<Shift> shifts;
    std::vector<std::shared_ptr<const Report>> reports;
  };

  explicit Worker(Ad ad) : ad_(std::move(ad)) {}

  /// The first message of a new connection. Unacknowledged reports follow with the next `step`.
  Hello connect();
  void obey(Order order);
  void hear(std::uint32_t slot, ShiftReport report);
  /// The slot's process died, with all that it ran, before it got to task `unstarted`.
  void lose(std::uint32_t slot, TaskId unstarted);

  /// Uses at most this many CPUs for now.
  void limit(std::uint32_t cpus) { limit_ = cpus; }

  Actions step();

  [[nodiscard]] std::uint32_t used_cpus() const { return used_.cpus; }
  [[nodiscard]] bool busy(std::uint32_t slot) const;
  /// The serial of the latest report. Those of earlier events are no higher.
  [[nodiscard]] std::uint64_t last_serial() const { return serial_; }

 private:
  struct Job {
    SharedSpec spec;
    Pace pace{kShiftLength};
    std::uint64_t failures = 0;
    std::uint64_t queued = 0;
    /// Nothing starts until this report is acknowledged: it may be the failure that stops the job.
    std::uint64_t awaited_serial = 0;
  };
  struct Part {
    std::shared_ptr<const Grant> grant;
    Range range;

    [[nodiscard]] Claim claim() const { return {grant->lease.job, range, grant->lease.epoch}; }
    [[nodiscard]] Range within(const Claim& tasks) const;
  };
  struct Slot {
    Part part;  ///< No grant when idle.
    bool halted = false;
    bool spare =
        false;  ///< It may have tasks that it has not started, and has not been asked for them.
  };
  static_assert(sizeof(Slot) <= 48);

  void apply(JobBegan& order);
  void apply(const JobEnded& order);
  void apply(Grant& order);
  void apply(const Halt& order);
  void apply(const Recall& order);
  void apply(const Ack& order);

  Report& report_for(JobId job);
  void release(const Part& part);
  void recess(std::uint32_t slot, Range kill);
  void vacate(std::uint32_t slot, const Job& job);
  [[nodiscard]] bool may_start(const Part& part, const Job& job) const;
  void start(Part& part, Job& job);

  Ad ad_;
  Needs used_{0, 0};
  std::uint32_t limit_ = UINT32_MAX;
  std::map<JobId, Job> jobs_;
  std::set<JobId> ended_;  ///< Jobs to forget once no slot runs a stale task of theirs.
  std::list<Part> queue_;
  std::vector<Slot> slots_;
  std::vector<std::uint32_t> idle_;  ///< A heap, lowest first, so that slot numbers stay small.
  std::uint32_t halted_slots_ = 0;
  std::uint32_t spare_slots_ = 0;

  std::uint64_t serial_ = 0;
  std::uint64_t acknowledged_ = 0;
  std::uint64_t sent_ = 0;    ///< On this connection.
  std::uint64_t sealed_ = 0;  ///< Reports up to here were handed out, and may not grow.
  std::list<std::shared_ptr<Report>> reports_;
  Actions actions_;
};

}  // namespace posse::core
