#pragma once

#include <vector>

#include "core/range_map.hpp"
#include "store/database.hpp"
#include "wire/requests.hpp"

namespace posse::store {

/// Tasks' inputs, one row per chunk as it was submitted. An array of any size is one chunk.
class InputTable {
 public:
  explicit InputTable(Database& database) : database_(&database) {}

  void append(core::JobId job, core::TaskId first, const core::Inputs& inputs);

  /// The first chunk that holds `task` or a later one, valid until the next call; or null.
  /// Only a repaired store has gaps between chunks.
  const wire::Chunk* from(core::JobId job, core::TaskId task);

  /// The inputs of exactly the tasks in `range` that have any.
  std::vector<wire::Chunk> slices(core::JobId job, core::Range range);

  /// The tasks that have inputs. Reads, and so verifies, every chunk.
  core::RangeSet covered(core::JobId job);

 private:
  Database* database_;
  core::JobId cached_job_{};
  wire::Chunk cached_;
};

}  // namespace posse::store
