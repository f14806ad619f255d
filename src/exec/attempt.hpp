#pragma once

#include <optional>

#include "core/result.hpp"
#include "exec/post.hpp"

namespace posse::exec {

/// Runs one task, and returns once every process of it is gone. Returns nothing if the system has
/// no room for another process.
std::optional<core::Result> run_attempt(Post& post, const core::TaskValues& values,
                                        std::uint32_t attempt);

}  // namespace posse::exec
