#pragma once

#include <map>
#include <utility>
#include <variant>
#include <vector>

#include "core/basics.hpp"

namespace posse::core {

/// A value per task, at the cost of one entry per run of tasks with equal values.
template <typename Value>
class RangeMap {
 public:
  struct Entry {
    Range range;
    Value value;
  };

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  /// The number of tasks.
  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// The entry with the lowest tasks. Needs `!empty()`.
  [[nodiscard]] Entry front() const { return entry(*entries_.begin()); }

  /// Sets the value of every task in `range`.
  void put(Range range, const Value& value = {}) {
    if (range.empty()) return;
    take(range);
    size_ += range.size();
    // Keyed by end, so that taking from the front of a run changes no key.
    auto next = entries_.upper_bound(range.end);
    if (next != entries_.begin()) {
      if (auto previous = std::prev(next);
          previous->first == range.begin && previous->second.value == value) {
        range.begin = previous->second.begin;
        entries_.erase(previous);
      }
    }
    if (next != entries_.end() && next->second.begin == range.end && next->second.value == value) {
      next->second.begin = range.begin;
    } else {
      entries_.emplace_hint(next, range.end, Run{range.begin, value});
    }
  }

  /// The entries within `range`, cut to fit it.
  [[nodiscard]] std::vector<Entry> find(Range range = kAllTasks) const {
    std::vector<Entry> found;
    for (auto it = entries_.upper_bound(range.begin); overlaps(it, range); ++it) {
      found.push_back({entry(*it).range & range, it->second.value});
    }
    return found;
  }

  /// Removes and returns the entries within `range` whose value is `wanted`.
  template <typename Predicate>
  std::vector<Entry> take_if(Range range, const Predicate& wanted) {
    std::vector<Entry> taken;
    for (auto it = entries_.upper_bound(range.begin); overlaps(it, range);) {
      Run& run = it->second;
      if (!wanted(run.value)) {
        ++it;
        continue;
      }
      const Range cut = entry(*it).range & range;
      taken.push_back({cut, run.value});
      size_ -= cut.size();
      if (run.begin < cut.begin) entries_.emplace_hint(it, cut.begin, Run{run.begin, run.value});
      run.begin = cut.end;
      it = run.begin == it->first ? entries_.erase(it) : std::next(it);
    }
    return taken;
  }

  std::vector<Entry> take(Range range) {
    return take_if(range, [](const Value&) { return true; });
  }

 private:
  struct Run {
    TaskId begin;
    [[no_unique_address]] Value value;
  };
  using Runs = std::map<TaskId, Run>;

  static Entry entry(const typename Runs::value_type& item) {
    return {{item.second.begin, item.first}, item.second.value};
  }
  [[nodiscard]] bool overlaps(typename Runs::const_iterator it, Range range) const {
    return !range.empty() && it != entries_.end() && it->second.begin < range.end;
  }

  Runs entries_;
  std::uint64_t size_ = 0;
};

using RangeSet = RangeMap<std::monostate>;

}  // namespace posse::core
