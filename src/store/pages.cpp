// The store's answers to queries. Each is a page of bounded size that needs nothing remembered, so
// that listing a million tasks holds up no commit and survives the server's end.

#include <algorithm>

#include "store/result_table.hpp"
#include "store/store.hpp"

namespace posse::store {
namespace {

using core::Range;
using wire::Page;
using wire::Record;
using Filter = wire::GetTasks::Filter;

constexpr std::size_t kPageInputBytes = 4 << 20;
constexpr std::size_t kPageRecordBytes = 4 << 20;

void keep_within(Page& page) {
  std::erase_if(page.records,
                [&](const Record& record) { return !page.range.contains(record.result.task); });
}

/// Ends the page after the task whose attempts fill it.
void limit_records(Page& page) {
  std::size_t bytes = 0;
  for (const Record& record : page.records) {
    const core::Result& result = record.result;
    bytes += sizeof record + result.detail.size() + result.last_errors.size() +
             (result.out.extents.size() + result.err.extents.size()) * sizeof(core::Extent);
    if (bytes > kPageRecordBytes) page.range.end = std::min(page.range.end, result.task + 1);
  }
}

/// Adds whole chunks of inputs to a page, until it is full.
class InputLoader {
 public:
  InputLoader(InputTable& table, core::JobId job, Page& page)
      : table_(&table), job_(job), page_(&page) {}

  /// Adds the chunks for `tasks`, and returns the first task that there was no room for.
  core::TaskId add(Range tasks) {
    while (!tasks.empty()) {
      const auto have = std::ranges::find_if(
          page_->inputs, [&](const wire::Chunk& c) { return c.range().contains(tasks.begin); });
      if (have != page_->inputs.end()) {
        tasks.begin = have->range().end;
        continue;
      }
      if (bytes_ > kPageInputBytes) return tasks.begin;
      const wire::Chunk* chunk = table_->from(job_, tasks.begin);
      if (chunk == nullptr || chunk->first >= tasks.end) break;
      bytes_ += chunk->inputs.values.size() + 1024;
      page_->inputs.push_back(*chunk);
      tasks.begin = chunk->range().end;
    }
    return tasks.end;
  }

 private:
  InputTable* table_;
  core::JobId job_;
  Page* page_;
  std::size_t bytes_ = 0;
};

/// The undelivered results at the start of `tasks`, up to the first task that may yet run.
void follow_in_order(ResultTable& results, Range tasks, Page& page) {
  page.range = {tasks.begin, tasks.begin};
  tasks = tasks & Range{1, page.tally.total + 1};
  if (tasks.empty()) return;
  if (page.tally.ended) {
    const auto block = results.find(block_of(tasks.begin), Filter::Recorded);
    tasks.begin = block ? std::max(tasks.begin, tasks_of(*block).begin) : tasks.end;
  }
  while (!tasks.empty() && results.settled(block_of(tasks.begin))) {
    tasks.begin = tasks_of(block_of(tasks.begin)).end;
  }
  if (tasks.empty()) {
    page.range.end = tasks.end;
    page.more = true;
    return;
  }
  tasks = tasks & tasks_of(block_of(tasks.begin));
  core::TaskId next = tasks.begin;
  for (Record& record : results.read(block_of(tasks.begin))) {
    const core::TaskId task = record.result.task;
    if (!tasks.contains(task) || !record.result.final()) continue;
    if (task > next && !page.tally.ended) break;
    next = task + 1;
    if (record.shown == wire::Shown::Unseen) page.records.push_back(std::move(record));
  }
  page.range.end = page.tally.ended ? tasks.end : next;
  page.more = page.range.end == tasks.end;
}

}  // namespace

Page Store::tasks(const wire::GetTasks& request) {
  JobRow job = row(request.job);
  Page page{.range = request.range & Range{1, job.tally.total + 1}, .tally = job.tally};
  if (request.results && !page.range.empty()) {
    ResultTable results(*database_, job);
    std::optional block = block_of(page.range.begin);
    if (request.filter != Filter::All) block = results.find(*block, request.filter);
    page.range = block ? page.range & tasks_of(*block) : Range{};
    if (!page.range.empty()) page.records = results.read(*block);
    keep_within(page);
    limit_records(page);
  }
  if (request.inputs) page.range.end = InputLoader(inputs_, job.job, page).add(page.range);
  keep_within(page);
  return page;
}

Page Store::follow(const wire::Follow& request) {
  JobRow job = row(request.job);
  ResultTable results(*database_, job);
  Page page{.range = {request.range.begin, request.range.begin}, .tally = job.tally};
  if (request.ordered) {
    follow_in_order(results, request.range, page);
  } else {
    page.records = results.unseen(page.range.end);
    page.more = page.records.size() >= kPageRecords;
  }
  InputLoader loader(inputs_, job.job, page);
  for (auto it = page.records.begin(); request.inputs && it != page.records.end(); ++it) {
    const core::TaskId task = it->result.task;
    if (loader.add(Range::only(task)) > task) continue;
    page.range.end = request.ordered ? task : it->ticket;
    page.records.erase(it, page.records.end());
    page.more = true;
    break;
  }
  return page;
}

std::vector<wire::Chunk> Store::inputs(const core::Claim& tasks) {
  return inputs_.slices(tasks.job, tasks.range);
}

}  // namespace posse::store
