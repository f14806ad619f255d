#pragma once

// A stored value is a table of records.fbs inside one zstd frame, whose checksum reveals damage
// that the database cannot see.

#include <string>
#include <string_view>
#include <vector>

#include "core/messages.hpp"

namespace posse::wire {

[[nodiscard]] std::string to_blob(const core::JobSpec& spec);
[[nodiscard]] std::string to_blob(const core::Inputs& inputs);
[[nodiscard]] std::string to_blob(const std::vector<core::Result>& results);
[[nodiscard]] std::string to_blob(const std::vector<core::Claim>& claims);

/// Each throws `Error` (damaged) unless the blob is whole.
[[nodiscard]] core::SharedSpec spec_from(std::string_view blob);
[[nodiscard]] core::Inputs inputs_from(std::string_view blob);
[[nodiscard]] std::vector<core::Result> results_from(std::string_view blob);
[[nodiscard]] std::vector<core::Claim> claims_from(std::string_view blob);

}  // namespace posse::wire
