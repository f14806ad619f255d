#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/commit.hpp"
#include "spool/spool.hpp"
#include "store/input_table.hpp"
#include "store/job_table.hpp"

namespace posse::store {

/// The durable state of a job: a database and a spool in one folder. Use it from one thread at a
/// time, and only while holding the folder's `Lock`. A call that throws for want of space may be
/// repeated.
///
/// The tables have room for many jobs, but the spool, the label and `salvage` are the folder's, so
/// a second job is refused.
class Store {
 public:
  /// Creates the store if the folder has never had one. Throws `Error` (damaged) for damage that
  /// shows at a glance; `salvage` is the remedy, also for damage that a later call meets.
  explicit Store(std::string folder);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  /// Throws `Error` (damaged) unless the structure of the whole database is sound.
  void verify();

  /// Makes a commit durable, output first.
  void commit(core::Commit& commit);
  /// Opens a job that is not running again, and returns each task that has not succeeded.
  /// That includes those whose output was damaged before it had been delivered.
  core::Backlog reopen(core::JobId job, const core::SharedSpec& spec, bool insist = false);
  /// Makes the failed and cancelled tasks of a running job wait again, and returns them.
  core::RangeMap<core::Tries> reopen_unsuccessful(core::JobId job);
  /// Cancels what is left of a job that is not running.
  void abandon(core::JobId job);

  [[nodiscard]] bool has(core::JobId job);
  [[nodiscard]] wire::JobInfo info(core::JobId job);
  [[nodiscard]] wire::Page tasks(const wire::GetTasks& request);
  [[nodiscard]] wire::Page follow(const wire::Follow& request);
  [[nodiscard]] std::vector<wire::Chunk> inputs(const core::Claim& tasks);

  /// Notes that output has been delivered, and expires the oldest once there is more of it than
  /// `keep_bytes`. The note survives a killed process, but is not worth a sync.
  void mark_delivered(core::JobId job, const std::vector<core::Range>& tickets,
                      std::uint64_t keep_bytes);
  /// Expires the delivered output of a job that is not running, down to `keep_bytes`, and returns
  /// what is left.
  std::uint64_t expire(core::JobId job, std::uint64_t keep_bytes);

 private:
  JobRow row(core::JobId job);
  const core::SharedSpec& spec(core::JobId job);
  spool::Spool& spool(core::JobId job, const core::JobSpec& spec);
  void apply(const core::JobChange& change);
  void expire(JobRow& job, std::uint64_t keep_bytes, std::uint64_t most_bytes_each);
  void bear_witness();

  std::string folder_;
  std::optional<Database> database_;
  InputTable inputs_;
  std::optional<File> witness_;
  // Those of the job used last.
  std::pair<core::JobId, core::SharedSpec> spec_;
  std::pair<core::JobId, std::optional<spool::Spool>> spool_;
};

}  // namespace posse::store
