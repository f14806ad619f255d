#pragma once

// Results are stored by the batch: a row holds one commit's results for one *block* of 1024 task
// numbers. Splitting by block keeps a look-up by task to one short index scan, even when a long
// task ends among tasks a million places on. A second table counts per block, so that a resume or
// a search for failures skips the blocks where all went well.
//
// A row's results never change. Beside them it has a byte for each that does: what became of its
// output, and whether it still gives its task's state or a retry has taken it back.

#include <cstdint>
#include <optional>
#include <vector>

#include "core/commit.hpp"
#include "store/job_table.hpp"

namespace posse::store {

inline constexpr std::uint64_t kBlockTasks = 1024;
inline constexpr std::size_t kPageRecords = 2048;

[[nodiscard]] constexpr std::uint64_t block_of(core::TaskId task) {
  return (task - 1) / kBlockTasks;
}
[[nodiscard]] constexpr core::Range tasks_of(std::uint64_t block) {
  return {block * kBlockTasks + 1, (block + 1) * kBlockTasks + 1};
}

/// One job's results. Changes to its counts go to `job`, which the caller stores.
class ResultTable {
 public:
  ResultTable(Database& database, JobRow& job) : database_(&database), job_(&job) {}

  void append(const std::vector<core::Result>& results);
  /// Adds a row as another store held it, less the records of any but these `tasks`.
  void restore(const Rows& stored, const core::RangeSet& tasks);

  /// A block's records, by task and then by age. A task's last record gives its state.
  std::vector<wire::Record> read(std::uint64_t block);
  /// The first block from `block` on with a record that may pass the filter.
  std::optional<std::uint64_t> find(std::uint64_t block, wire::GetTasks::Filter filter);
  /// Whether every task in a block has succeeded and had its output delivered.
  bool settled(std::uint64_t block);

  /// Removes from the backlog's tasks those that succeeded, and notes the attempts that the others
  /// have had. With `once_only`, withholds those that failed for an unknown fate.
  void subtract_done(core::Backlog& backlog, bool once_only);
  /// Makes those of `tasks` that have failed or been cancelled wait again, and returns them.
  core::RangeMap<core::Tries> revive(core::RangeSet tasks);
  /// The same for each task whose undelivered output is damaged; returns their number.
  std::uint64_t revive_spoiled(spool::Spool& spool);

  /// Some final records with undelivered output, from `ticket` on, which moves past them.
  /// Fewer than `kPageRecords` means that there are no more.
  std::vector<wire::Record> unseen(std::uint64_t& ticket);
  void mark_delivered(core::RangeSet tickets);
  /// Expires the oldest delivered outputs of more than `over_bytes` each, until at most
  /// `keep_bytes` are left, and adds their extents to `extents`.
  void expire(std::uint64_t keep_bytes, std::uint64_t over_bytes,
              std::vector<core::Extent>& extents);

 private:
  struct Row {
    std::uint64_t id = 0;
    std::vector<wire::Record> records;
  };

  /// Of the columns id, marks and data.
  static Row decode(const Rows& rows);
  std::optional<Row> first_row(const char* sql, std::uint64_t id);
  void insert(const Row& row);
  void update(const Row& row);
  void take_back(wire::Record& record);
  void count(std::uint64_t block, const std::vector<wire::Record>& records);
  std::vector<wire::Record> latest(std::uint64_t block);
  std::vector<Row> rows_of(std::uint64_t block);

  Database* database_;
  JobRow* job_;
};

/// The number of the newest row of any job, or 0.
[[nodiscard]] std::uint64_t last_result_row(Database& database);

}  // namespace posse::store
