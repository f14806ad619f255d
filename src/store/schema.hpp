#pragma once

#include <cstdint>
#include <string>

#include "store/database.hpp"

namespace posse::store {

/// Covers the tables, the blobs in them (wire/records.fbs) and the spool. A change that this
/// version's programs would misread needs a new number and a migration in `open_database`.
inline constexpr std::uint64_t kFormatVersion = 1;
inline constexpr std::size_t kPageBytes = 4096;

/// Opens a store's database for one user at a time, giving an empty one its tables.
/// Throws `Error` for one that a newer program wrote.
Database open_database(const std::string& path);

}  // namespace posse::store
