#include "client/tasks.hpp"

#include <algorithm>

namespace posse::client {

using core::Stop;
using core::TaskState;

std::span<const std::string_view> PageInputs::row(core::TaskId task) {
  if (chunk_ == nullptr || !chunk_->range().contains(task) ||
      task < chunk_->first + cursor_->index()) {
    const auto found = std::ranges::find_if(
        page_->inputs, [&](const wire::Chunk& chunk) { return chunk.range().contains(task); });
    if (found == page_->inputs.end()) return {};
    chunk_ = &*found;
    cursor_.emplace(chunk_->inputs);
  }
  cursor_->skip(task - chunk_->first - cursor_->index());
  return cursor_->next();
}

const wire::Record* TaskView::verdict() const {
  return !records.empty() && records.back().result.final() ? &records.back() : nullptr;
}

std::uint32_t TaskView::attempts() const {
  return (records.empty() ? 0 : records.back().result.attempt) + (running == nullptr ? 0 : 1);
}

void for_each_task(const PageSource& source, wire::GetTasks request,
                   const std::function<bool(const TaskView&)>& visit) {
  while (!request.range.empty()) {
    const wire::Page page = source(request);
    if (page.range.empty()) return;
    PageInputs inputs(page);
    auto record = page.records.begin();
    auto running = page.running.begin();
    for (core::TaskId task = page.range.begin; task < page.range.end; ++task) {
      const auto first = record;
      while (record != page.records.end() && record->result.task == task) ++record;
      TaskView view{task, inputs.row(task), TaskState::Waiting, {first, record}};
      if (running != page.running.end() && running->task == task) view.running = &*running++;
      if (const wire::Record* verdict = view.verdict()) {
        view.state = verdict->result.state;
        view.running = nullptr;
      } else if (view.running != nullptr) {
        view.state = TaskState::Running;
      } else if (given_up(page.tally)) {
        view.state = TaskState::Cancelled;
      }
      if (!visit(view)) return;
    }
    request.range.begin = page.range.end;
  }
}

std::uint64_t unfinished(const wire::Tally& tally) {
  return tally.total - tally.succeeded - tally.failed - tally.cancelled;
}

bool given_up(const wire::Tally& tally) { return tally.ended && tally.stop != Stop::Interrupted; }

JobState state_of(const wire::Tally& tally) {
  if (tally.live) return JobState::Running;
  if (tally.succeeded == tally.total && tally.inputs_complete) return JobState::Succeeded;
  if (tally.stop == Stop::Cancelled) return JobState::Cancelled;
  if (tally.stop == Stop::MaxFails) return JobState::Failed;
  if (!tally.inputs_complete || (unfinished(tally) > 0 && !given_up(tally))) {
    return JobState::Interrupted;
  }
  return tally.failed > 0 ? JobState::Failed : JobState::Cancelled;
}

}  // namespace posse::client
