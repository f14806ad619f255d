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

bool deliverable(const Record& record) {
  return record.shown == Shown::Unseen && record.result.final();
}

struct Marks {
  std::uint64_t unseen = 0;
  std::uint64_t kept = 0;
  std::string shown;
};

Marks marks_of(const std::vector<Record>& records) {
  Marks marks;
  for (const Record& record : records) {
    marks.unseen += deliverable(record);
    marks.kept += record.shown == Shown::Delivered && record.result.output_bytes() > 0;
    marks.shown.push_back(static_cast<char>(record.shown));
  }
  return marks;
}

}  // namespace

std::uint64_t last_result_row(Database& database) {
  return database.number("SELECT max(id) FROM results");
}

void ResultTable::append(const std::vector<core::Result>& results) {
  std::map<std::uint64_t, std::vector<core::Result>> by_block;
  const auto flush = [&](std::uint64_t block, std::vector<core::Result> batch) {
    const std::string data = wire::to_blob(batch);
    Row row{last_result_row(*database_) + 1};
    for (core::Result& result : batch) {
      // Where there is nothing to deliver, nobody need say that it was.
      const Shown shown = result.output_bytes() > 0 ? Shown::Unseen : Shown::Delivered;
      job_->tally.strays += result.strays_killed;
      row.records.push_back({std::move(result), 0, shown});
    }
    insert(row, data);
    count(block, row.records);
  };
  for (const core::Result& result : results) {
    auto& batch = by_block[block_of(result.task)];
    if (batch.size() == kRowRecords) flush(block_of(result.task), std::exchange(batch, {}));
    batch.push_back(result);
  }
  for (auto& [block, batch] : by_block) flush(block, std::move(batch));
}

void ResultTable::insert(const Row& row, std::string_view data) {
  for (const Record& record : row.records) {
    if (record.shown == Shown::Unseen) job_->unseen_bytes += record.result.output_bytes();
    if (record.shown == Shown::Delivered) job_->kept_bytes += record.result.output_bytes();
  }
  const Marks marks = marks_of(row.records);
  database_->run("INSERT INTO results VALUES(?,?,?,?,?,?,?)", row.id, job_->job,
                 block_of(row.records.front().result.task), marks.unseen, marks.kept, marks.shown,
                 data);
}

void ResultTable::update(const Row& row) {
  const Marks marks = marks_of(row.records);
  database_->run("UPDATE results SET unseen=?, kept=?, shown=? WHERE id=?", marks.unseen,
                 marks.kept, marks.shown, row.id);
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
      "INSERT INTO blocks VALUES(?1,?2,?3,?4,?5) ON CONFLICT(job, block) DO UPDATE "
      "SET succeeded=succeeded+?3, failed=failed+?4, repeated=repeated+?5",
      job_->job, block, added.succeeded, added.failed, repeated);
}

void ResultTable::restore(std::uint64_t id, std::string_view shown, std::string_view data) {
  insert(decode(id, shown, data), data);
}

void ResultTable::recount() {
  for (const auto block : blocks("SELECT DISTINCT block FROM results WHERE job=?")) {
    const std::vector<Record> records = latest(block);
    count(block, records);
    job_->tally.total = std::max(job_->tally.total, records.back().result.task);
  }
}

ResultTable::Row ResultTable::decode(std::uint64_t id, std::string_view shown,
                                     std::string_view data) const {
  std::vector<core::Result> results = wire::results_from(data);
  const auto unknown = [](char mark) { return mark < 0 || Shown(mark) > Shown::Expired; };
  if (results.empty() || results.size() != shown.size() || std::ranges::any_of(shown, unknown)) {
    throw Error(Error::Cause::Damaged, "a record is inconsistent");
  }
  Row row{id};
  row.records.reserve(results.size());
  for (core::Result& result : results) {
    if (id <= job_->reopened_at && result.state != TaskState::Succeeded) {
      result.state = TaskState::Waiting;
    }
    const std::size_t place = row.records.size();
    row.records.push_back({std::move(result), id * kRowRecords + place, Shown(shown[place])});
  }
  return row;
}

ResultTable::Row ResultTable::decode(const Rows& rows) const {
  return decode(rows.number(0), rows.bytes(1), rows.bytes(2));
}

std::vector<Record> ResultTable::read(std::uint64_t block) {
  std::vector<Record> records;
  Rows rows = database_->query(
      "SELECT id, shown, data FROM results WHERE job=? AND block=? ORDER BY id", job_->job, block);
  while (rows.next()) std::ranges::move(decode(rows).records, std::back_inserter(records));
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

std::vector<std::uint64_t> ResultTable::blocks(const char* sql) {
  std::vector<std::uint64_t> found;
  for (Rows rows = database_->query(sql, job_->job); rows.next();) found.push_back(rows.number(0));
  return found;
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

void ResultTable::subtract_done(core::RangeMap<core::Tries>& tasks) {
  Rows rows = database_->query("SELECT block, succeeded FROM blocks WHERE job=?", job_->job);
  while (rows.next()) {
    if (rows.number(1) == kBlockTasks) {
      tasks.take(tasks_of(rows.number(0)));
      continue;
    }
    for (const Record& record : latest(rows.number(0))) {
      const core::Range task = core::Range::only(record.result.task);
      if (!tasks.take(task).empty() && record.result.state != TaskState::Succeeded) {
        tasks.put(task, {record.result.attempt});
      }
    }
  }
}

core::RangeMap<core::Tries> ResultTable::unsuccessful() {
  static_assert(kBlockTasks == 1024);
  core::RangeMap<core::Tries> tasks;
  for (const auto block : blocks("SELECT block FROM blocks WHERE job=? AND succeeded<1024")) {
    for (const Record& record : latest(block)) {
      const core::Result& result = record.result;
      if (result.final() && result.state != TaskState::Succeeded) {
        tasks.put(core::Range::only(result.task), {result.attempt});
      }
    }
  }
  return tasks;
}

void ResultTable::reopen() {
  job_->reopened_at = last_result_row(*database_);
  job_->tally.failed = job_->tally.cancelled = 0;
  database_->run("UPDATE blocks SET failed=0 WHERE job=? AND failed>0", job_->job);
}

std::vector<Record> ResultTable::unseen(std::uint64_t& ticket) {
  std::vector<Record> records;
  // The plus keeps SQLite from taking the index by block, which is in the wrong order.
  Rows rows = database_->query(
      "SELECT id, shown, data FROM results WHERE id>=? AND +job=? AND unseen>0 ORDER BY id",
      ticket / kRowRecords, job_->job);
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
    auto row = first_row("SELECT id, shown, data FROM results WHERE id=? AND job=?", id);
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

std::vector<core::Extent> ResultTable::expire(std::uint64_t keep_bytes, bool round_up) {
  std::vector<core::Extent> extents;
  bool enough = false;
  for (std::uint64_t next = 0; !enough;) {
    auto row = first_row(
        "SELECT id, shown, data FROM results WHERE id>=? AND +job=? AND kept>0 ORDER BY id", next);
    if (!row) break;
    for (Record& record : row->records) {
      const core::Result& result = record.result;
      if (record.shown != Shown::Delivered || result.output_bytes() == 0) continue;
      enough = job_->kept_bytes <= keep_bytes + (round_up ? result.output_bytes() : 0);
      if (enough) break;
      record.shown = Shown::Expired;
      job_->kept_bytes -= result.output_bytes();
      extents.insert(extents.end(), result.out.extents.begin(), result.out.extents.end());
      extents.insert(extents.end(), result.err.extents.begin(), result.err.extents.end());
    }
    update(*row);
    next = row->id + 1;
  }
  return extents;
}

}  // namespace posse::store
