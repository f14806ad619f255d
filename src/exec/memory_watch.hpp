#pragma once

#include <cstdint>

#include "core/basics.hpp"

namespace posse::exec {

/// Holds one attempt to its memory limit by looking at its processes, the more often the less
/// room it has left.
class MemoryWatch {
 public:
  /// A limit of 0 is none.
  MemoryWatch(std::uint64_t limit_bytes, core::Instant start);

  /// When `exceeded` next has something to do.
  [[nodiscard]] core::Instant due() const { return due_; }
  bool exceeded(core::Instant now);
  /// The use that broke the limit, or 0.
  [[nodiscard]] std::uint64_t excess_bytes() const { return excess_bytes_; }

 private:
  std::uint64_t limit_bytes_;
  core::Instant start_;
  core::Instant due_ = core::Instant::max();
  bool suspect_ = false;
  std::uint64_t excess_bytes_ = 0;
};

}  // namespace posse::exec
