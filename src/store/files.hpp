#pragma once

// The files in a store's folder, beside the spool's segments.

#include <string>

#include "core/job.hpp"

namespace posse::store {

inline std::string database_path(const std::string& folder) { return folder + "/store.db"; }
inline std::string log_path(const std::string& database) { return database + "-wal"; }
/// Locked by the store's one user; names the host and socket of a server.
inline std::string lock_path(const std::string& folder) { return folder + "/lock"; }
/// The worker's start journal.
inline std::string journal_path(const std::string& folder) { return folder + "/starts"; }
/// The number of the last results row, while the log holds any. SQLite takes a damaged log for one
/// that a crash cut short, and drops its tail in silence; this reveals that. It is never synced,
/// so it may lag but cannot lead.
inline std::string witness_path(const std::string& folder) { return folder + "/witness"; }
/// A copy of the job's description, written once the job is stored. It finds a run without opening
/// its database, and shows that a database with no job in it has lost one.
inline std::string label_path(const std::string& folder) { return folder + "/job"; }

/// Where a job's output is, given the folder of its store.
inline std::string spool_folder(const core::JobSpec& spec, const std::string& folder) {
  return spec.spool.empty() ? folder : spec.spool;
}

/// The label, or nothing if it is missing or damaged.
[[nodiscard]] core::SharedSpec read_label(const std::string& folder);
void write_label(const std::string& folder, const core::JobSpec& spec);

[[nodiscard]] bool exists(const std::string& path);

}  // namespace posse::store
