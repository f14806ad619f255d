#pragma once

#include <string>
#include <vector>

#include "client/tasks.hpp"
#include "core/range_map.hpp"

namespace posse::client {

/// What a user should hear of when a run ends.
struct Review {
  struct Task {
    std::vector<std::string> inputs;
    core::Result result;
  };
  /// Some tasks, of which the first few are described.
  struct Group {
    core::RangeSet tasks;
    bool partial = false;  ///< There are more than are worth listing.
    std::vector<Task> first;
  };

  Group failed;
  Group restarted;  ///< Started again after an attempt that was interrupted or lost.
  Group retried;    ///< Started again after a failure.
};

[[nodiscard]] Review review(const PageSource& source, core::JobId job);

}  // namespace posse::client
