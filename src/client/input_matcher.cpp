#include "client/input_matcher.hpp"

#include <algorithm>
#include <charconv>

namespace posse::client {
namespace {

using Step = InputMatcher::Step;

constexpr std::uint64_t kRowsPerCall = 1 << 16;
constexpr std::uint64_t kLongArrayRows = 4096;

std::string key_of(std::span<const std::string_view> row) {
  core::Inputs one;
  one.append(row);
  return std::move(one.values);
}

void add_known(std::vector<Step>& steps, core::Range tasks) {
  if (!steps.empty() && !steps.back().known.empty() && steps.back().known.end == tasks.begin) {
    steps.back().known.end = tasks.end;
  } else {
    steps.push_back({tasks});
  }
}

/// The task of an array whose input is `value`.
std::optional<core::TaskId> task_in(const wire::Chunk& array, std::string_view value) {
  std::int64_t number = 0;
  std::from_chars(value.data(), value.data() + value.size(), number);
  std::int64_t distance = 0;
  if (__builtin_sub_overflow(number, array.inputs.start, &distance)) return std::nullopt;
  const auto index = static_cast<std::uint64_t>(distance / array.inputs.step);
  if (index >= array.inputs.count) return std::nullopt;
  core::RowCursor cursor(array.inputs);
  cursor.skip(index);
  return cursor.next()[0] == value ? std::optional(array.first + index) : std::nullopt;
}

}  // namespace

bool InputMatcher::load() {
  while (!cursor_ || cursor_->done()) {
    if (chunks_.empty() && !unread_.empty()) {
      wire::Page page = source_({.job = job_, .range = unread_, .results = false});
      unread_.begin = page.range.empty() ? unread_.end : page.range.end;
      chunks_.assign(page.inputs.rbegin(), page.inputs.rend());
      continue;
    }
    if (chunks_.empty()) return false;
    chunk_ = std::move(chunks_.back());
    chunks_.pop_back();
    cursor_.emplace(chunk_.inputs);
  }
  return true;
}

std::uint64_t InputMatcher::match_in_step(const core::Inputs& inputs, std::vector<Step>& steps) {
  core::RowCursor given(inputs);
  for (std::uint64_t compared = 0; !given.done() && compared < kRowsPerCall && load(); ++compared) {
    const std::uint64_t at = cursor_->index();
    const std::uint64_t matched = given.index();
    std::uint64_t rows = 1;
    if (inputs.step != 0 && chunk_.inputs.step != 0 &&
        inputs.slice(matched, 1) == chunk_.inputs.slice(at, 1)) {
      rows = std::min(inputs.count - matched, chunk_.inputs.count - at);
      given.skip(rows);
      cursor_->skip(rows);
    } else if (!std::ranges::equal(given.next(), cursor_->next())) {
      cursor_.emplace(chunk_.inputs).skip(at);
      index_the_rest();
      return matched;
    }
    add_known(steps, {chunk_.first + at, chunk_.first + at + rows});
  }
  return given.index();
}

void InputMatcher::index_the_rest() {
  index_.emplace();
  while (load()) {
    const core::TaskId task = chunk_.first + cursor_->index();
    if (chunk_.inputs.step != 0 && chunk_.inputs.count >= kLongArrayRows) {
      array_tasks_.put({task, chunk_.range().end});
      arrays_.push_back(chunk_);
      cursor_.reset();
    } else {
      index_->add(key_of(cursor_->next()), task);
    }
  }
}

std::optional<core::TaskId> InputMatcher::look_up(std::span<const std::string_view> row) {
  for (const wire::Chunk& array : arrays_) {
    const auto task = row.size() == 1 ? task_in(array, row[0]) : std::nullopt;
    if (task && !array_tasks_.take(core::Range::only(*task)).empty()) return task;
  }
  return index_->take(key_of(row));
}

std::vector<Step> InputMatcher::match(core::Inputs& inputs) {
  std::vector<Step> steps;
  if (!index_ && !load()) {
    steps.push_back({{}, std::exchange(inputs, {})});
    return steps;
  }
  std::uint64_t done = 0;
  if (!index_) {
    done = match_in_step(inputs, steps);
  } else {
    for (core::RowCursor given(inputs); !given.done() && done < kRowsPerCall; ++done) {
      const auto row = given.next();
      if (const auto task = look_up(row)) {
        add_known(steps, core::Range::only(*task));
        continue;
      }
      if (steps.empty() || !steps.back().known.empty()) steps.push_back({{}, {0, inputs.columns}});
      steps.back().fresh.append(row);
    }
  }
  inputs = inputs.slice(done, inputs.count - done);
  return steps;
}

}  // namespace posse::client
