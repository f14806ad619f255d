#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spool/spool.hpp"
#include "store/database.hpp"
#include "wire/requests.hpp"

namespace posse::store {

/// What changes about a job. It is rewritten by every commit, so its size is bounded.
struct JobRow {
  core::JobId job{};
  wire::Tally tally;
  core::WallTime created;
  core::WallTime finished;
  core::Epoch epoch{};

  std::uint64_t unseen_bytes = 0;  ///< Output that has not been delivered.
  std::uint64_t kept_bytes = 0;    ///< Output that has been delivered and has not expired.
  std::vector<core::Claim> leases;
  std::string damage;
  spool::Lengths segment_bytes{};  ///< As far as the results reach.
};

[[nodiscard]] std::optional<JobRow> read_job(Database& database, core::JobId job);
void write_job(Database& database, const JobRow& row);

/// Empty if there is none.
[[nodiscard]] core::SharedSpec read_spec(Database& database, core::JobId job);
void write_spec(Database& database, core::JobId job, const core::JobSpec& spec);

}  // namespace posse::store
