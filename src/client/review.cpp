#include "client/review.hpp"

namespace posse::client {
namespace {

using Filter = wire::GetTasks::Filter;

constexpr std::size_t kDescribedTasks = 10;
constexpr std::size_t kListedTasks = 1000;
// Every task that may have done its work twice is named; only a crash of the machine makes many.
constexpr std::size_t kListedRestarts = 100'000;

void add(Review::Group& group, const TaskView& task, std::size_t most) {
  group.partial = group.tasks.size() >= most;
  if (group.partial) return;
  group.tasks.put(core::Range::only(task.task));
  if (group.first.size() >= kDescribedTasks) return;
  group.first.push_back({{task.inputs.begin(), task.inputs.end()}, task.records.back().result});
}

}  // namespace

Review review(const PageSource& source, core::JobId job) {
  Review review;

  for_each_task(source, {job, core::kAllTasks, Filter::Failed}, [&](const TaskView& task) {
    if (task.state == core::TaskState::Failed) add(review.failed, task, kListedTasks);
    return !review.failed.partial;
  });
  for_each_task(source, {job, core::kAllTasks, Filter::Repeated}, [&](const TaskView& task) {
    if (task.attempts() < 2 || task.records.empty()) return true;
    const auto cut_short = [&](const wire::Record& record) {
      const core::Result& result = record.result;
      const bool halted = result.outcome == core::Outcome::Halted && result.epoch != core::Epoch{};
      // A success is taken back only if its output was lost.
      const bool lost = result.outcome == core::Outcome::Lost || result.succeeded();
      return result.attempt < task.attempts() && (halted || lost);
    };
    if (std::ranges::any_of(task.records, cut_short)) {
      add(review.restarted, task, kListedRestarts);
    } else {
      add(review.retried, task, kListedTasks);
    }
    return true;
  });
  return review;
}

}  // namespace posse::client
