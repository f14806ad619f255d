#include "store/job_table.hpp"

#include <fmt/ranges.h>

#include <cstdlib>

#include "wire/records.hpp"

namespace posse::store {

namespace {

spool::Lengths lengths_from(std::string text) {
  spool::Lengths lengths{};
  char* at = text.data();
  for (std::uint64_t& length : lengths) length = std::strtoull(at, &at, 10);
  return lengths;
}

}  // namespace

std::optional<JobRow> read_job(Database& database, core::JobId job) {
  Rows rows = database.query("SELECT * FROM jobs WHERE job=?", job);
  if (!rows.next()) return std::nullopt;
  const auto time = [&](int column) { return core::WallTime(core::Duration(rows.number(column))); };
  return JobRow{job,
                {.total = rows.number(1),
                 .succeeded = rows.number(2),
                 .failed = rows.number(3),
                 .cancelled = rows.number(4),
                 .strays = rows.number(5),
                 .stop = static_cast<core::Stop>(rows.number(6)),
                 .inputs_complete = rows.number(7) != 0,
                 .ended = rows.number(8) != 0,
                 .left_out = rows.number(12)},
                time(9),
                time(10),
                core::Epoch{rows.number(11)},
                rows.number(13),
                rows.number(14),
                wire::claims_from(rows.bytes(15)),
                std::string(rows.bytes(16)),
                lengths_from(std::string(rows.bytes(17)))};
}

void write_job(Database& database, const JobRow& row) {
  const wire::Tally& tally = row.tally;
  database.run("REPLACE INTO jobs VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)", row.job,
               tally.total, tally.succeeded, tally.failed, tally.cancelled, tally.strays,
               tally.stop, tally.inputs_complete, tally.ended,
               row.created.time_since_epoch().count(), row.finished.time_since_epoch().count(),
               row.epoch, tally.left_out, row.unseen_bytes, row.kept_bytes,
               wire::to_blob(row.leases), row.damage,
               fmt::to_string(fmt::join(row.segment_bytes, " ")));
}

core::SharedSpec read_spec(Database& database, core::JobId job) {
  Rows rows = database.query("SELECT data FROM specs WHERE job=?", job);
  return rows.next() ? wire::spec_from(rows.bytes(0)) : nullptr;
}

void write_spec(Database& database, core::JobId job, const core::JobSpec& spec) {
  database.run("REPLACE INTO specs VALUES(?,?)", job, wire::to_blob(spec));
}

}  // namespace posse::store
