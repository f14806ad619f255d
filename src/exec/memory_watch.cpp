#include "exec/memory_watch.hpp"

#include "base/clock.hpp"
#include "exec/process_tree.hpp"

namespace posse::exec {
namespace {

using namespace std::chrono_literals;

// About as fast as a few threads can touch new pages.
constexpr std::uint64_t kFillBytesPerMicrosecond = 8000;

core::Duration time_to_fill(std::uint64_t bytes) {
  return std::clamp<core::Duration>(core::Duration(bytes / kFillBytesPerMicrosecond), 2ms, 250ms);
}

}  // namespace

MemoryWatch::MemoryWatch(std::uint64_t limit_bytes, core::Instant start)
    : limit_bytes_(limit_bytes), start_(start) {
  if (limit_bytes > 0) due_ = start + time_to_fill(limit_bytes);
}

bool MemoryWatch::exceeded(core::Instant now) {
  if (now < due_) return false;
  const std::uint64_t bytes = descendants_memory_bytes(limit_bytes_);
  const core::Instant after = steady_now();
  // One look is not proof: between vfork and exec, two processes show the same pages as their own.
  if (bytes > limit_bytes_ && suspect_) {
    excess_bytes_ = bytes;
    due_ = core::Instant::max();
    return true;
  }
  suspect_ = bytes > limit_bytes_;
  // A task that has sat near its limit for long is not worth much CPU to watch.
  const core::Duration least = std::max<core::Duration>(
      (after - now) * 20, std::min<core::Duration>((now - start_) / 50, 50ms));
  due_ = after + (suspect_ ? 5ms : std::max(least, time_to_fill(limit_bytes_ - bytes)));
  return false;
}

}  // namespace posse::exec
