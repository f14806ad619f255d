#include "store/schema.hpp"

#include <fmt/core.h>

#include "base/error.hpp"

namespace posse::store {
namespace {

// Salvage relies on all of this fitting the first page.
constexpr const char* kTables = R"(
CREATE TABLE specs(job INTEGER PRIMARY KEY, data BLOB);
CREATE TABLE jobs(job INTEGER PRIMARY KEY, total, succeeded, failed, cancelled, strays, stop,
  inputs_complete, ended, created, finished, epoch, left_out, unseen_bytes, kept_bytes,
  leases BLOB, damage BLOB, segment_bytes BLOB);
CREATE TABLE inputs(id INTEGER PRIMARY KEY, job, first, data BLOB);
CREATE INDEX inputs_by_task ON inputs(job, first);
CREATE TABLE results(id INTEGER PRIMARY KEY, job, block, unseen, kept, marks BLOB, data BLOB);
CREATE INDEX results_by_block ON results(job, block);
CREATE TABLE blocks(job, block, succeeded, failed, cancelled, repeated, PRIMARY KEY(job, block))
  WITHOUT ROWID;
)";

}  // namespace

Database open_database(const std::string& path) {
  Database database(path);
  // Exclusive locking keeps the log's index in memory, which is what lets WAL work on NFS.
  database.script(
      "PRAGMA locking_mode=EXCLUSIVE; PRAGMA synchronous=FULL; PRAGMA journal_size_limit=8388608");
  const std::uint64_t version = database.number("PRAGMA user_version");
  if (version > kFormatVersion) {
    throw Error(Error::Cause::System,
                fmt::format("{} has format {}, and this program reads format {}; use a newer Posse",
                            path, version, kFormatVersion));
  }
  if (version == 0) {
    // An empty file needs no rollback journal for the switch to WAL.
    database.script(
        fmt::format("PRAGMA page_size={}; PRAGMA journal_mode=OFF; PRAGMA journal_mode=WAL;"
                    "BEGIN; {} PRAGMA user_version={}; COMMIT",
                    kPageBytes, kTables, kFormatVersion));
  }
  return database;
}

}  // namespace posse::store
