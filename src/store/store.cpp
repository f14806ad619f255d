#include "store/store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "base/clock.hpp"
#include "store/files.hpp"
#include "store/result_table.hpp"
#include "store/schema.hpp"

namespace posse::store {
namespace {

Error damaged(const std::string& what) { return {Error::Cause::Damaged, what}; }

bool holds_a_job(Database& database) { return database.number("SELECT max(job) FROM jobs") != 0; }

Database open_checked(const std::string& folder) {
  const std::string path = database_path(folder);
  const bool labelled = exists(label_path(folder));
  // SQLite would take an empty file for a new database, and delete its log.
  const auto file = File::open_existing(path, O_RDONLY);
  if (labelled && (!file || file->size() < kPageBytes)) {
    throw damaged(path + (file ? " has been cut short" : " is missing"));
  }
  Database database = open_database(path);
  if (labelled && !holds_a_job(database)) {
    throw damaged(path + " has lost its job");
  }
  const std::string witness = read_if_present(witness_path(folder));
  if (std::strtoull(witness.c_str(), nullptr, 10) > last_result_row(database)) {
    throw damaged("the latest results are missing from " + log_path(path));
  }
  return database;
}

}  // namespace

Store::Store(std::string folder)
    : folder_(std::move(folder)), database_(open_checked(folder_)), inputs_(*database_) {}

Store::~Store() {
  database_.reset();
  struct stat log {};
  ::stat(log_path(database_path(folder_)).c_str(), &log);
  if (log.st_size == 0) ::unlink(witness_path(folder_).c_str());
}

void Store::verify() {
  Rows rows = database_->query("PRAGMA quick_check(1)");
  if (!rows.next() || rows.bytes(0) != "ok") throw damaged(database_->path() + " has broken pages");
}

JobRow Store::row(core::JobId job) {
  std::optional<JobRow> found = read_job(*database_, job);
  if (!found) throw bad_input(fmt::format("there is no job {}", core::number(job)));
  return std::move(*found);
}

bool Store::has(core::JobId job) { return read_job(*database_, job).has_value(); }

const core::SharedSpec& Store::spec(core::JobId job) {
  if (spec_.first != job || !spec_.second) spec_ = {job, read_spec(*database_, job)};
  if (!spec_.second) throw damaged(database_->path() + " has lost the job's description");
  return spec_.second;
}

spool::Spool& Store::spool(core::JobId job, const core::JobSpec& spec) {
  if (spool_.first != job || !spool_.second) {
    spool_ = {job, spool::Spool(spool_folder(spec, folder_))};
  }
  return *spool_.second;
}

void Store::commit(core::Commit& commit) {
  if (commit.changes.empty()) return;
  for (core::JobChange& change : commit.changes) {
    std::vector<core::Output*> outputs;
    for (core::Result& result : change.results) {
      outputs.insert(outputs.end(), {&result.out, &result.err});
    }
    spool(change.job, change.submitted ? *change.submitted : *spec(change.job)).absorb(outputs);
  }
  database_->transaction([&] {
    for (const core::JobChange& change : commit.changes) apply(change);
  });
  for (const core::JobChange& change : commit.changes) {
    if (change.submitted) write_label(folder_, *change.submitted);
  }
  bear_witness();
}

void Store::apply(const core::JobChange& change) {
  if (change.submitted) {
    if (holds_a_job(*database_)) throw bad_input(folder_ + " holds a job already");
    write_spec(*database_, change.job, *change.submitted);
  }
  JobRow job =
      change.submitted ? JobRow{.job = change.job, .created = wall_now()} : row(change.job);
  for (const core::Inputs& inputs : change.inputs) {
    inputs_.append(job.job, job.tally.total + 1, inputs);
    job.tally.total += inputs.count;
    job.tally.inputs_complete = false;
  }
  job.tally.inputs_complete |= change.inputs_complete;
  ResultTable results(*database_, job);
  job.tally.left_out -= std::min(job.tally.left_out, results.revive(change.revived).size());
  results.append(change.results);
  job.leases = change.leases;
  job.epoch = change.epoch;
  job.tally.stop = change.stop;
  job.tally.ended = change.ended;
  if (change.ended) job.finished = wall_now();
  write_job(*database_, job);
}

void Store::bear_witness() {
  try {
    if (!witness_) witness_.emplace(witness_path(folder_), O_WRONLY | O_CREAT);
    witness_->write_at(0, fmt::format("{:020}\n", last_result_row(*database_)));
  } catch (const Error&) {
    // The commit stands, and a witness may lag.
  }
}

core::Backlog Store::reopen(core::JobId job, const core::SharedSpec& new_spec, bool insist) {
  JobRow stored = row(job);
  core::Backlog backlog{new_spec ? new_spec : spec(job), stored.tally.total, stored.epoch};
  backlog.leases = stored.leases;
  for (const auto& entry : inputs_.covered(job).find()) backlog.tasks.put(entry.range);
  const bool once_only = backlog.spec->limits.no_rerun && !insist;
  spool::Spool& output = spool(job, *backlog.spec);
  // New output must not take the place of what was cut off, or expiring that would erase this.
  output.lengthen(stored.segment_bytes);
  database_->transaction([&] {
    ResultTable results(*database_, stored);
    const std::uint64_t spoiled = once_only ? 0 : results.revive_spoiled(output);
    stored.damage = spoiled == 0
                        ? ""
                        : fmt::format(
                              "the output of {} of its tasks was damaged in {}/output.* before it "
                              "had been shown, so they run again",
                              spoiled, output.folder());
    results.subtract_done(backlog, once_only);
    stored.tally.left_out = stored.tally.failed + stored.tally.cancelled - backlog.withheld.size();
    stored.tally.stop = core::Stop::None;
    stored.tally.ended = false;
    stored.tally.strays = 0;
    stored.finished = {};
    write_job(*database_, stored);
    write_spec(*database_, job, *backlog.spec);
  });
  spec_ = {job, backlog.spec};
  write_label(folder_, *backlog.spec);
  return backlog;
}

core::RangeMap<core::Tries> Store::reopen_unsuccessful(core::JobId job) {
  JobRow stored = row(job);
  core::RangeSet all;
  all.put(core::kAllTasks);
  core::RangeMap<core::Tries> tasks;
  database_->transaction([&] {
    tasks = ResultTable(*database_, stored).revive(all);
    stored.tally.left_out = 0;
    write_job(*database_, stored);
  });
  return tasks;
}

void Store::abandon(core::JobId job) {
  JobRow stored = row(job);
  stored.tally.stop = core::Stop::Cancelled;
  stored.tally.ended = true;
  write_job(*database_, stored);
}

wire::JobInfo Store::info(core::JobId job) {
  JobRow stored = row(job);
  const spool::Spool& output = spool(job, *spec(job));
  if (output.lengths_below(stored.segment_bytes)) {
    if (!stored.damage.empty()) stored.damage += "; ";
    stored.damage += "its output in " + output.folder() + " is missing or cut short";
  }
  return {job,          spec(job), stored.tally, stored.created, stored.finished, output.folder(),
          stored.damage};
}

void Store::mark_delivered(core::JobId job, const std::vector<core::Range>& tickets,
                           std::uint64_t keep_bytes) {
  if (tickets.empty()) return;
  JobRow stored = row(job);
  core::RangeSet set;
  for (const core::Range range : tickets) set.put(range);
  const auto set_sync = [&](const char* level) {
    database_->script(std::string("PRAGMA synchronous=") + level);
  };
  set_sync("NORMAL");
  try {
    database_->transaction([&] {
      ResultTable(*database_, stored).mark_delivered(set);
      write_job(*database_, stored);
    });
  } catch (...) {
    set_sync("FULL");
    throw;
  }
  set_sync("FULL");
  // Going somewhat below the bound makes the next time come later.
  if (stored.kept_bytes > keep_bytes) expire(stored, keep_bytes - keep_bytes / 8, keep_bytes);
}

std::uint64_t Store::expire(core::JobId job, std::uint64_t keep_bytes) {
  JobRow stored = row(job);
  if (stored.kept_bytes <= keep_bytes) return stored.kept_bytes;
  expire(stored, keep_bytes, keep_bytes);
  return stored.kept_bytes;
}

void Store::expire(JobRow& job, std::uint64_t keep_bytes, std::uint64_t most_bytes_each) {
  // Slots may be writing to the segments of a job that has not ended.
  const auto empty = [&] { return job.tally.ended && job.kept_bytes + job.unseen_bytes == 0; };
  // The bytes go only once it is durable that they are meant to.
  std::vector<core::Extent> extents;
  database_->transaction([&] {
    ResultTable results(*database_, job);
    // What could never be kept goes first, or it would take all that is older along with it.
    results.expire(keep_bytes, most_bytes_each, extents);
    results.expire(keep_bytes, 0, extents);
    if (empty()) job.segment_bytes = {};
    write_job(*database_, job);
  });
  spool::Spool& output = spool(job.job, *spec(job.job));
  empty() ? output.remove() : output.discard(std::move(extents));
}

}  // namespace posse::store
