#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace posse::core {

enum class JobId : std::uint64_t {};
/// One connection of a worker to its parent. `Nobody` holds the leases of those that are gone.
enum class NodeId : std::uint32_t { Nobody = 0 };
/// Tells apart the grants of one job; a later grant has a higher epoch. `Any` matches them all.
enum class Epoch : std::uint64_t { Any = 0 };
/// Tasks count from 1, and are plain numbers because ranges do arithmetic on them.
using TaskId = std::uint64_t;

using Duration = std::chrono::microseconds;
/// The core never reads a clock: its driver passes the time in.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;
using WallTime = std::chrono::time_point<std::chrono::system_clock, Duration>;

[[nodiscard]] constexpr std::uint64_t number(JobId job) { return static_cast<std::uint64_t>(job); }

/// The tasks from `begin` up to, but not including, `end`.
struct Range {
  TaskId begin = 0;
  TaskId end = 0;

  [[nodiscard]] static constexpr Range only(TaskId task) { return {task, task + 1}; }
  [[nodiscard]] constexpr bool empty() const { return end <= begin; }
  [[nodiscard]] constexpr std::uint64_t size() const { return empty() ? 0 : end - begin; }
  [[nodiscard]] constexpr bool contains(TaskId task) const { return begin <= task && task < end; }
  [[nodiscard]] constexpr Range operator&(Range other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  /// At most `count` tasks from the start.
  [[nodiscard]] constexpr Range front(std::uint64_t count) const {
    return {begin, begin + std::min(count, size())};
  }

  bool operator==(const Range&) const = default;
};

inline constexpr std::uint64_t kMaxTasks = std::uint64_t{1} << 48;
inline constexpr Range kAllTasks{1, kMaxTasks + 1};

/// The recent run time of a job's tasks, for sizing batches. A sample counts as `cap` at most, so
/// that one long task among short ones is soon forgotten. Until the first, tasks are taken as long.
class Pace {
 public:
  explicit constexpr Pace(Duration cap) : cap_(cap) {}

  constexpr void add(Duration sample) {
    sample = std::clamp(sample, Duration(10), cap_);
    mean_ = mean_ == Duration::zero() ? sample : (mean_ * 7 + sample) / 8;
  }
  /// How many tasks one slot gets through in the time of the cap; at least one.
  [[nodiscard]] constexpr std::uint64_t tasks_per_cap() const {
    return mean_ == Duration::zero() ? 1 : cap_ / mean_;
  }

 private:
  Duration cap_;
  Duration mean_{};
};

}  // namespace posse::core
