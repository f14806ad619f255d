#pragma once

#include <string>

#include "spool/spool.hpp"

namespace posse::client {

/// The last `bytes` of a stored stream, or all of it. Throws `Error` (damaged) if they are not what
/// the task wrote.
[[nodiscard]] inline std::string read_tail(spool::Spool& spool, const core::Output& output,
                                           std::uint64_t bytes) {
  std::uint64_t skip = output.size() - std::min(output.size(), bytes);
  std::string text;
  for (const core::Extent& extent : output.extents) {
    if (skip < extent.length) text += spool.read(extent).substr(skip);
    skip -= std::min<std::uint64_t>(skip, extent.length);
  }
  return text;
}

}  // namespace posse::client
