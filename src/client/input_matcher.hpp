#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/tasks.hpp"
#include "core/range_map.hpp"
#include "store/input_index.hpp"

namespace posse::client {

/// Tells which of a stored job's tasks each input of a resumed run is. An input that is given twice
/// matches two tasks. As long as the inputs come in their old order it only compares them; at the
/// first that does not, it indexes the rest.
class InputMatcher {
 public:
  /// A run of inputs: either tasks that the job has, or new ones.
  struct Step {
    core::Range known;
    core::Inputs fresh;
  };

  InputMatcher(PageSource source, core::JobId job, std::uint64_t total)
      : source_(std::move(source)), job_(job), unread_{1, total + 1} {}

  /// Matches rows from the front of `inputs`, as many as is quick, and removes them from it.
  std::vector<Step> match(core::Inputs& inputs);

 private:
  /// Has `cursor_` at the next stored row that is not yet matched; false if there is none.
  bool load();
  std::uint64_t match_in_step(const core::Inputs& inputs, std::vector<Step>& steps);
  void index_the_rest();
  std::optional<core::TaskId> look_up(std::span<const std::string_view> row);

  PageSource source_;
  core::JobId job_;
  core::Range unread_;
  std::vector<wire::Chunk> chunks_;  ///< Read and not yet matched; the next is last.
  wire::Chunk chunk_;
  std::optional<core::RowCursor> cursor_;

  std::optional<store::InputIndex> index_;
  /// Long arrays are searched by arithmetic instead.
  std::vector<wire::Chunk> arrays_;
  core::RangeSet array_tasks_;
};

}  // namespace posse::client
