#include "store/result_table.hpp"

#include <algorithm>
#include <map>

#include "wire/records.hpp"

namespace posse::store {
namespace {

using core::TaskState;
using wire::Record;
using wire::Shown;

// A ticket is a row's number times this, plus a place in the row.
constexpr std::uint64_t kRowRecords = 4096;

// The rest of a mark is its `Shown`.
constexpr int kFinalMark = 0x10;

// The plus keeps SQLite from taking the index by block, which is in the wrong order.
constexpr const char* kNextUnseenRow =
    "SELECT id, marks, data FROM results WHERE id>=? AND +job=? AND unseen>0 ORDER BY id";

bool deliverable(const Record& record) {
  return record.shown == Shown::Unseen && record.result.final();
}

struct Marks {
  std::uint64_t unseen = 0;
  std::uint64_t kept = 0;
  std::string bytes;
};

Marks marks_of(const std::vector<Record>& records) {
  Marks marks;
  for (const Record& record : records) {
    marks.unseen += deliverable(record);
    marks.kept += record.shown == Shown::Delivered && record.result.output_bytes() > 0;
    marks.bytes.push_back(static_cast<char>(static_cast<int>(record.shown) |
                                            (record.result.final() ? kFinalMark : 0)));
  }
  return marks;
}

}  // namespace

std::uint64_t last_result_row(Database& database) {
  return database.number("SELECT max(id) FROM results");
}

void ResultTable::append(const std::vector<core::Result>& results) {
  std::map<std::uint64_t, std::vector<Record>> by_block;
  const auto flush = [&](std::vector<Record>& batch) {
    insert({last_result_row(*database_) + 1, std::exchange(batch, {})});
  };
  for (const core::Result& result : results) {
    std::vector<Record>& batch = by_block[block_of(result.task)];
    if (batch.size() == kRowRecords) flush(batch);
    // Where there is nothing to deliver, nobody need say that it was.
    batch.push_back({result, 0, result.output_bytes() > 0 ? Shown::Unseen : Shown::Delivered});
    job_->tally.strays += result.strays_killed;
  }
  for (auto& [block, batch] : by_block) flush(batch);
}

void ResultTable::insert(const Row& row) {
  std::vector<core::Result> results;
  for (const Record& record : row.records) {
    results.push_back(record.result);
    if (record.shown == Shown::Expired) continue;
    for (const core::Output* output : {&record.result.out, &record.result.err}) {
      for (const core::Extent& extent : output->extents) {
        std::uint64_t& reach = job_->segment_bytes[extent.segment % job_->segment_bytes.size()];
        reach = std::max(reach, extent.offset + extent.length);
      }
    }
    if (record.shown == Shown::Unseen) job_->unseen_bytes += record.result.output_bytes();
    if (record.shown == Shown::Delivered) job_->kept_bytes += record.result.output_bytes();
  }
  const Marks marks = marks_of(row.records);
  const std::uint64_t block = block_of(results.front().task);
  database_->run("INSERT INTO results VALUES(?,?,?,?,?,?,?)", row.id, job_->job, block,
                 marks.unseen, marks.kept, marks.bytes, wire::to_blob(results));
  count(block, row.records);
}

void ResultTable::update(const Row& row) {
  const Marks marks = marks_of(row.records);
  database_->run("UPDATE results SET unseen=?, kept=?, marks=? WHERE id=?", marks.unseen,
                 marks.kept, marks.bytes, row.id);
}

void ResultTable::count(std::uint64_t block, const std::vector<Record>& records) {
  wire::Tally added;
  std::uint64_t repeated = 0;
  for (const Record& record : records) {
    added.succeeded += record.result.state == TaskState::Succeeded;
    added.failed += record.result.state == TaskState::Failed;
    added.cancelled += record.result.state == TaskState::Cancelled;
    repeated += record.result.attempt > 1;
  }
  job_->tally.succeeded += added.succeeded;
  job_->tally.failed += added.failed;
  job_->tally.cancelled += added.cancelled;
  database_->run(
      "INSERT INTO blocks VALUES(?1,?2,?3,?4,?5,?6) ON CONFLICT(job, block) DO UPDATE "
      "SET succeeded=succeeded+?3, failed=failed+?4, cancelled=cancelled+?5, repeated=repeated+?6",
      job_->job, block, added.succeeded, added.failed, added.cancelled, repeated);
}

void ResultTable::restore(const Rows& stored, const core::RangeSet& tasks) {
  Row row = decode(stored);
  std::erase_if(row.records, [&](const Record& record) {
    return tasks.find(core::Range::only(record.result.task)).empty();
  });
  if (!row.records.empty()) insert(row);
}

ResultTable::Row ResultTable::decode(const Rows& rows) {
  const std::uint64_t id = rows.number(0);
  const std::string_view marks = rows.bytes(1);
  std::vector<core::Result> results = wire::results_from(rows.bytes(2));
  const auto shown = [](char mark) { return static_cast<Shown>(mark & ~kFinalMark); };
  const auto unknown = [&](char mark) { return shown(mark) > Shown::Expired; };
  if (results.empty() || results.size() != marks.size() || std::ranges::any_of(marks, unknown)) {
    throw Error(Error::Cause::Damaged, "a record is inconsistent");
  }
  Row row{id};
  row.records.reserve(results.size());
  for (core::Result& result : results) {
    const std::size_t place = row.records.size();
    if ((marks[place] & kFinalMark) == 0) result.state = TaskState::Waiting;
    row.records.push_back({std::move(result), id * kRowRecords + place, shown(marks[place])});
  }
  return row;
}

std::vector<ResultTable::Row> ResultTable::rows_of(std::uint64_t block) {
  std::vector<Row> found;
  Rows rows = database_->query(
      "SELECT id, marks, data FROM results WHERE job=? AND block=? ORDER BY id", job_->job, block);
  while (rows.next()) found.push_back(decode(rows));
  return found;
}

std::vector<Record> ResultTable::read(std::uint64_t block) {
  std::vector<Record> records;
  for (Row& row : rows_of(block)) std::ranges::move(row.records, std::back_inserter(records));
  std::ranges::stable_sort(records, {}, [](const Record& record) { return record.result.task; });
  return records;
}

std::vector<Record> ResultTable::latest(std::uint64_t block) {
  std::vector<Record> last;
  for (Record& record : read(block)) {
    if (!last.empty() && last.back().result.task == record.result.task) last.pop_back();
    last.push_back(std::move(record));
  }
  return last;
}

std::optional<std::uint64_t> ResultTable::find(std::uint64_t block, wire::GetTasks::Filter filter) {
  Rows rows = database_->query(
      "SELECT block FROM blocks WHERE job=? AND block>=? AND (? OR iif(?, failed, repeated)) "
      "ORDER BY block",
      job_->job, block, filter == wire::GetTasks::Filter::Recorded,
      filter == wire::GetTasks::Filter::Failed);
  return rows.next() ? std::optional(rows.number(0)) : std::nullopt;
}

bool ResultTable::settled(std::uint64_t block) {
  return database_->number(
             "SELECT succeeded FROM blocks WHERE job=?1 AND block=?2 AND NOT EXISTS "
             "(SELECT 1 FROM results WHERE job=?1 AND block=?2 AND unseen>0)",
             job_->job, block) == kBlockTasks;
}

void ResultTable::subtract_done(core::Backlog& backlog, bool once_only) {
  Rows rows = database_->query("SELECT block, succeeded FROM blocks WHERE job=?", job_->job);
  while (rows.next()) {
    if (rows.number(1) == kBlockTasks) {
      backlog.tasks.take(tasks_of(rows.number(0)));
      continue;
    }
    for (const Record& record : latest(rows.number(0))) {
      const core::Result& result = record.result;
      const core::Range task = core::Range::only(result.task);
      if (backlog.tasks.take(task).empty() || result.state == TaskState::Succeeded) continue;
      if (once_only && result.final() && result.outcome == core::Outcome::Lost) {
        backlog.withheld.put(task);
      } else {
        backlog.tasks.put(task, {result.attempt});
      }
    }
  }
}

void ResultTable::take_back(Record& record) {
  const TaskState state = std::exchange(record.result.state, TaskState::Waiting);
  const bool succeeded = state == TaskState::Succeeded;
  const bool failed = state == TaskState::Failed;
  const bool cancelled = state == TaskState::Cancelled;
  job_->tally.succeeded -= succeeded;
  job_->tally.failed -= failed;
  job_->tally.cancelled -= cancelled;
  database_->run(
      "UPDATE blocks SET succeeded=succeeded-?, failed=failed-?, cancelled=cancelled-? "
      "WHERE job=? AND block=?",
      succeeded, failed, cancelled, job_->job, block_of(record.result.task));
}

core::RangeMap<core::Tries> ResultTable::revive(core::RangeSet tasks) {
  core::RangeMap<core::Tries> revived;
  while (!tasks.empty()) {
    // One more than the block, since no row reads as 0.
    const std::uint64_t found = database_->number(
        "SELECT block+1 FROM blocks WHERE job=? AND block>=? AND failed+cancelled>0 ORDER BY block",
        job_->job, block_of(tasks.front().range.begin));
    if (found == 0) break;
    const core::Range block = tasks_of(found - 1);
    for (Row& row : tasks.find(block).empty() ? std::vector<Row>() : rows_of(found - 1)) {
      const std::uint64_t before = revived.size();
      for (Record& record : row.records) {
        const core::Result& result = record.result;
        const core::Range task = core::Range::only(result.task);
        if (!result.final() || result.state == TaskState::Succeeded || tasks.find(task).empty())
          continue;
        take_back(record);
        revived.put(task, {result.attempt});
      }
      if (revived.size() > before) update(row);
    }
    tasks.take({1, block.end});
  }
  return revived;
}

std::uint64_t ResultTable::revive_spoiled(spool::Spool& spool) {
  std::uint64_t spoiled = 0;
  for (auto row = first_row(kNextUnseenRow, 0); row; row = first_row(kNextUnseenRow, row->id + 1)) {
    const std::uint64_t before = spoiled;
    for (Record& record : row->records) {
      if (!deliverable(record) ||
          (spool.whole(record.result.out) && spool.whole(record.result.err)))
        continue;
      take_back(record);
      ++spoiled;
    }
    if (spoiled > before) update(*row);
  }
  return spoiled;
}

std::vector<Record> ResultTable::unseen(std::uint64_t& ticket) {
  std::vector<Record> records;
  Rows rows = database_->query(kNextUnseenRow, ticket / kRowRecords, job_->job);
  while (rows.next()) {
    Row row = decode(rows);
    for (Record& record : row.records) {
      if (record.ticket >= ticket && deliverable(record)) records.push_back(std::move(record));
    }
    if (records.size() >= kPageRecords) {
      ticket = (row.id + 1) * kRowRecords;
      return records;
    }
  }
  ticket = std::max(ticket, (last_result_row(*database_) + 1) * kRowRecords);
  return records;
}

std::optional<ResultTable::Row> ResultTable::first_row(const char* sql, std::uint64_t id) {
  Rows rows = database_->query(sql, id, job_->job);
  return rows.next() ? std::optional(decode(rows)) : std::nullopt;
}

void ResultTable::mark_delivered(core::RangeSet tickets) {
  while (!tickets.empty()) {
    const std::uint64_t id = tickets.front().range.begin / kRowRecords;
    const auto marked = tickets.take({id * kRowRecords, (id + 1) * kRowRecords});
    auto row = first_row("SELECT id, marks, data FROM results WHERE id=? AND job=?", id);
    if (!row) return;
    for (const auto& entry : marked) {
      for (std::uint64_t place = entry.range.begin % kRowRecords, left = entry.range.size();
           left > 0 && place < row->records.size(); --left, ++place) {
        Record& record = row->records[place];
        if (record.shown != Shown::Unseen) continue;
        record.shown = Shown::Delivered;
        job_->unseen_bytes -= record.result.output_bytes();
        job_->kept_bytes += record.result.output_bytes();
      }
    }
    update(*row);
  }
}

void ResultTable::expire(std::uint64_t keep_bytes, std::uint64_t over_bytes,
                         std::vector<core::Extent>& extents) {
  for (std::uint64_t next = 0; job_->kept_bytes > keep_bytes;) {
    auto row = first_row(
        "SELECT id, marks, data FROM results WHERE id>=? AND +job=? AND kept>0 ORDER BY id", next);
    if (!row) return;
    const std::uint64_t before = job_->kept_bytes;
    for (Record& record : row->records) {
      const core::Result& result = record.result;
      if (record.shown != Shown::Delivered || result.output_bytes() <= over_bytes) continue;
      record.shown = Shown::Expired;
      extents.insert(extents.end(), result.out.extents.begin(), result.out.extents.end());
      extents.insert(extents.end(), result.err.extents.begin(), result.err.extents.end());
      if ((job_->kept_bytes -= result.output_bytes()) <= keep_bytes) break;
    }
    if (job_->kept_bytes < before) update(*row);
    next = row->id + 1;
  }
}

}  // namespace posse::store
