#pragma once

#include <string>

#include "core/basics.hpp"

namespace posse::store {

/// Replaces a damaged store's database with one that holds every row of `job` that can still be
/// read. The old files stay beside it. Returns a note of the damage, which the job also keeps.
/// Throws `Error` (damaged) if not even the job's description is left. Needs the folder's `Lock`.
std::string salvage(const std::string& folder, core::JobId job, const std::string& cause);

}  // namespace posse::store
