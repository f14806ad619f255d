#include "exec/post.hpp"

#include "base/clock.hpp"
#include "exec/process_tree.hpp"

namespace posse::exec {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxInlineBytesPerShift = 1 << 20;

bool in_segment(const core::Result& result) {
  return !result.out.extents.empty() || !result.err.extents.empty();
}

}  // namespace

Post::Post(Fd socket) : channel_(std::move(socket)) {}

wire::Shift Post::next_shift() {
  for (;;) {
    std::optional<wire::Message> message = channel_.receive(-1);
    if (!message) continue;
    if (auto* duty = std::get_if<wire::Duty>(&*message)) {
      duty_ = std::move(*duty);
      launcher_.emplace(duty_);
      spool_.emplace(duty_.spool);
    }
    auto* shift = std::get_if<wire::Shift>(&*message);
    if (shift == nullptr || !launcher_) continue;
    const core::Instant now = steady_now();
    if (now - memory_kills_read_ > 1s) static_cast<void>(kernel_killed_for_memory());
    shift_end_ = shift->tasks.lease.range.end;
    deadline_ = now + core::kShiftLength;
    closing_ = ran_out_of_space_ = false;
    kills_.clear();
    while (auto order = channel_.buffered()) obey(*order);
    return std::move(*shift);
  }
}

void Post::read_orders(int timeout_ms) {
  for (auto order = channel_.receive(timeout_ms); order; order = channel_.buffered()) obey(*order);
}

void Post::obey(const wire::Message& order) {
  if (const auto* recess = std::get_if<wire::Recess>(&order)) {
    closing_ = true;
    deadline_ = {};
    kills_.push_back(recess->kill);
  }
}

bool Post::to_be_killed(core::TaskId task) const {
  return std::ranges::any_of(kills_, [&](core::Range range) { return range.contains(task); });
}

bool Post::persist(core::TaskId task, const std::function<void()>& work) {
  for (bool told = false;; read_orders(200)) {
    try {
      work();
      return true;
    } catch (const Error& error) {
      if (error.cause() != Error::Cause::NoSpace) throw;
      ran_out_of_space_ = true;
      if (to_be_killed(task)) return false;
      if (!std::exchange(told, true)) channel_.send(wire::Trouble{error.what()});
      if (report_due(task) != core::Instant::max()) report(task + 1);
    }
  }
}

void Post::add(core::Result result) {
  inline_bytes_ += result.out.bytes.size() + result.err.bytes.size();
  // The worker must hear of a failure before another task starts, if failures are counted.
  closing_ |= (!result.succeeded() && duty_.spec->limits.max_fails > 0) ||
              inline_bytes_ > kMaxInlineBytesPerShift || steady_now() >= deadline_;
  results_.push_back(std::move(result));
}

core::Instant Post::report_due(core::TaskId running) const {
  return results_.empty() && running + 1 == shift_end_ ? core::Instant::max() : deadline_;
}

void Post::report(core::TaskId unstarted) {
  try {
    if (std::ranges::any_of(results_, in_segment)) spool_->writable(segment()).sync();
    // NFS reports a full disk on a later write than the one whose bytes it dropped.
    const auto whole = [&](const core::Result& r) {
      return spool_->whole(r.out) && spool_->whole(r.err);
    };
    if (ran_out_of_space_ && !std::ranges::all_of(results_, whole)) {
      throw Error(Error::Cause::NoSpace, "a full disk lost part of it");
    }
  } catch (const Error& error) {
    // After a failed sync the kernel may have dropped the pages, so trying again proves nothing.
    for (core::Result& result : results_) {
      if (!in_segment(result)) continue;
      result.outcome = core::Outcome::OutputCut;
      result.detail = error.what();
      result.out.extents.clear();
      result.err.extents.clear();
    }
  }
  closing_ = true;
  shift_end_ = unstarted;
  inline_bytes_ = 0;
  channel_.send(core::ShiftReport{std::exchange(results_, {}), unstarted});
}

bool Post::kernel_killed_for_memory() {
  memory_kills_read_ = steady_now();
  const std::uint64_t before = std::exchange(memory_kills_, kernel_memory_kills());
  return memory_kills_ > before;
}

}  // namespace posse::exec
