#include "store/salvage.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <filesystem>

#include "base/clock.hpp"
#include "base/file.hpp"
#include "store/files.hpp"
#include "store/input_table.hpp"
#include "store/result_table.hpp"
#include "store/schema.hpp"
#include "wire/records.hpp"

namespace posse::store {
namespace {

namespace fs = std::filesystem;

// Rows are numbered densely, so this many misses in a row mean that nothing more can be reached.
constexpr int kMaxMisses = 100'000;

void remove_database(const std::string& path) {
  fs::remove(log_path(path));
  fs::remove(path);
}

void copy_database(const std::string& from, const std::string& to) {
  remove_database(to);
  if (fs::exists(from)) fs::copy_file(from, to);
  if (fs::exists(log_path(from))) fs::copy_file(log_path(from), log_path(to));
}

/// Every store of one format has the same first page, which holds its schema. Lending it a sound
/// one lets SQLite open a file that has lost its own, or is shorter than that page says.
void graft_first_page(const std::string& sound, const std::string& damaged) {
  constexpr std::size_t kPageCountOffset = 28;  // Zero there means "go by the file's length".
  std::string page(kPageBytes, '\0');
  File(sound, O_RDONLY).read_at(0, page);
  page.replace(kPageCountOffset, 4, 4, '\0');
  const File file(damaged, O_RDWR | O_CREAT);
  file.write_at(0, page);
  file.resize(std::max(file.size(), File(sound, O_RDONLY).size()));
}

/// Runs `work`, and says whether it got through without meeting damage.
template <typename Work>
bool undamaged(const Work& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    if (error.cause() != Error::Cause::Damaged) throw;
    return false;
  }
}

/// Visits each row that `sql` can reach from a row number on, stepping over broken ones.
template <typename Visit>
void scavenge(Database& database, const char* sql, core::JobId job, const Visit& visit) {
  std::uint64_t next = 0;
  int misses = 0;
  const auto scan = [&] {
    for (Rows rows = database.query(sql, next, job); rows.next();) {
      if (rows.number(0) < next) continue;
      next = rows.number(0) + 1;
      misses = 0;
      undamaged([&] { visit(rows); });
    }
  };
  while (!undamaged(scan) && ++misses < kMaxMisses) ++next;
}

void copy_rows(Database& from, Database& to, JobRow& job) {
  // Tasks at the end that left no trace are as good as never submitted.
  const std::uint64_t total = std::exchange(job.tally.total, 0);
  InputTable inputs(to);
  scavenge(from, "SELECT id, first, data FROM inputs WHERE id>=? AND +job=? ORDER BY id", job.job,
           [&](const Rows& rows) {
             const core::Inputs chunk = wire::inputs_from(rows.bytes(2));
             inputs.append(job.job, rows.number(1), chunk);
             job.tally.total = std::max(job.tally.total, rows.number(1) + chunk.count - 1);
           });
  const core::RangeSet covered = inputs.covered(job.job);
  if (covered.size() < std::max(total, job.tally.total)) job.tally.inputs_complete = false;
  // A result whose input is lost matches nothing on a resume, and would stand beside its repeat.
  ResultTable results(to, job);
  scavenge(from, "SELECT id, marks, data FROM results WHERE id>=? AND +job=? ORDER BY id", job.job,
           [&](const Rows& rows) { results.restore(rows, covered); });
}

std::string rebuild(const std::string& folder, core::JobId id, const std::string& cause) {
  const std::string path = database_path(folder);
  const std::string scratch = path + ".scratch";
  const std::string fresh = path + ".new";
  const std::string kept = path + ".damaged";
  remove_database(fresh);
  open_database(fresh);
  copy_database(path, scratch);
  graft_first_page(fresh, scratch);

  JobRow job{.job = id, .created = wall_now()};
  {
    Database from(scratch);
    Database to = open_database(fresh);
    core::SharedSpec spec;
    undamaged([&] {
      // With the schema writable, SQLite overlooks a file that is shorter than its header says.
      from.script("PRAGMA locking_mode=EXCLUSIVE; PRAGMA writable_schema=ON");
      spec = read_spec(from, id);
    });
    if (!spec) spec = read_label(folder);
    if (!spec) {
      throw Error(Error::Cause::Damaged,
                  fmt::format("job {0} is damaged beyond repair ({1}); remove it with "
                              "`posse forget {0}`",
                              core::number(id), cause));
    }
    undamaged([&] { job = read_job(from, id).value_or(job); });
    job.tally = {.total = job.tally.total, .inputs_complete = job.tally.inputs_complete};
    job.unseen_bytes = job.kept_bytes = 0;
    job.segment_bytes = {};
    to.transaction([&] {
      write_spec(to, id, *spec);
      copy_rows(from, to, job);
      job.damage = fmt::format(
          "its store was damaged ({}); {} results could be kept, and tasks that lost theirs count "
          "as not run. The damaged file is {}",
          cause, job.tally.succeeded + job.tally.failed + job.tally.cancelled, kept);
      write_job(to, job);
    });
    write_label(folder, *spec);
  }
  remove_database(scratch);
  copy_database(path, kept);
  // A crash between these steps leaves the damage in plain view, to be repaired again.
  fs::remove(log_path(path));
  fs::rename(fresh, path);
  remove_database(fresh);
  fs::remove(witness_path(folder));
  sync_folder(folder);
  return job.damage;
}

}  // namespace

std::string salvage(const std::string& folder, core::JobId job, const std::string& cause) {
  try {
    return rebuild(folder, job, cause);
  } catch (const fs::filesystem_error& error) {
    throw system_error(
        fmt::format("job {} is damaged ({}), and cannot be repaired", core::number(job), cause),
        error.code().value());
  }
}

}  // namespace posse::store
