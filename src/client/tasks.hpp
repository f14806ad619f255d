#pragma once

// What pages and counts mean, for those who show them.

#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "wire/requests.hpp"

namespace posse::client {

/// Where pages of tasks come from: a `Job`, or the connection of a run.
using PageSource = std::function<wire::Page(const wire::GetTasks&)>;

/// Finds tasks' inputs in a page that outlives it. Fast if asked in ascending order.
class PageInputs {
 public:
  explicit PageInputs(const wire::Page& page) : page_(&page) {}
  /// Valid until the next call; empty if the page lacks them.
  std::span<const std::string_view> row(core::TaskId task);

 private:
  const wire::Page* page_;
  const wire::Chunk* chunk_ = nullptr;
  std::optional<core::RowCursor> cursor_;
};

struct TaskView {
  core::TaskId task = 0;
  std::span<const std::string_view> inputs;
  core::TaskState state = core::TaskState::Waiting;
  std::span<const wire::Record> records;  ///< Oldest first.
  const core::Result* running = nullptr;

  /// The record that gives the task its state, if it is finished and has one.
  [[nodiscard]] const wire::Record* verdict() const;
  [[nodiscard]] std::uint32_t attempts() const;
};

/// Visits the tasks that `request` names in order, until `visit` returns false. A filter passes
/// some other tasks too.
void for_each_task(const PageSource& source, wire::GetTasks request,
                   const std::function<bool(const TaskView&)>& visit);

enum class JobState : std::uint8_t { Running, Interrupted, Succeeded, Failed, Cancelled };

[[nodiscard]] JobState state_of(const wire::Tally& tally);

/// The tasks with no final result. They count as cancelled if the job has given up on them.
[[nodiscard]] std::uint64_t unfinished(const wire::Tally& tally);
[[nodiscard]] bool given_up(const wire::Tally& tally);

}  // namespace posse::client
