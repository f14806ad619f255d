#include "client/feeder.hpp"

#include "base/thread.hpp"

namespace posse::client {
namespace {

// Inputs are stored as fast as they come, so that the total is known and `retry` has them all.
// An endless source must not fill the disk, though.
constexpr std::uint64_t kMaxWaitingBytes = 256 << 20;
constexpr std::uint64_t kLeastRowBytes = 16;
// Shuffled inputs cost a range each while they wait for their turn to be shown.
constexpr std::size_t kMaxOrderedRanges = 1 << 18;

}  // namespace

Feeder::Feeder(Fd socket, core::JobId job, std::uint64_t total, InputSource source,
               std::optional<std::uint64_t> size, bool keep_order, const Interrupt& interrupt)
    : connection_(std::move(socket)),
      job_(job),
      total_(total),
      source_(std::move(source)),
      unread_(size),
      keep_order_(keep_order),
      interrupt_(interrupt) {
  thread_ = start_thread([this] {
    try {
      feed_all();
    } catch (const Error&) {
      // The connection failed. Whoever follows the job hears why from the server.
    }
  });
}

void Feeder::finish() {
  if (!thread_.joinable()) return;
  interrupt_.end_input();
  connection_.shut();
  thread_.join();
}

void Feeder::feed_all() {
  bool complete = false;
  if (!source_) {
    feed({{{1, total_ + 1}}});
  } else {
    InputMatcher matcher([this](const auto& ask) { return connection_.call<wire::Page>(ask); },
                         job_, total_);
    try {
      while (std::optional<core::Inputs> inputs = source_()) {
        while (inputs->count > 0) {
          if (!feed(matcher.match(*inputs))) return;
        }
      }
      complete = true;
    } catch (const Error& error) {
      if (error.cause() == Error::Cause::Unreachable) throw;
      const std::lock_guard lock(mutex_);
      error_ = error;
    }
  }
  // The job is about to be stopped. Closed now, it might pass for one that had all its inputs.
  if (interrupt_.input_ended()) return;
  done_ = true;
  connection_.call<wire::Receipt>(wire::Feed{.job = job_, .last = true, .complete = complete});
}

bool Feeder::feed(std::vector<InputMatcher::Step> steps) {
  wire::Feed request{job_};
  std::uint64_t known = 0;
  std::vector<core::Range> order;
  for (InputMatcher::Step& step : steps) {
    if (unread_) *unread_ -= step.known.size() + step.fresh.count;
    if (!step.known.empty()) {
      known += step.known.size();
      request.admit.push_back(step.known);
      order.push_back(step.known);
      continue;
    }
    order.push_back({total_ + 1, total_ + 1 + step.fresh.count});
    total_ += step.fresh.count;
    fed_rows_ += step.fresh.count;
    if (step.fresh.step == 0) {
      fed_bytes_ += std::max(step.fresh.values.size(), step.fresh.count * kLeastRowBytes);
    }
    // Several new steps come only from listed rows.
    if (request.inputs.count == 0) {
      request.inputs = std::move(step.fresh);
    } else {
      request.inputs.count += step.fresh.count;
      request.inputs.values += step.fresh.values;
    }
  }
  // A commit has to follow the noting of the order, since only that wakes the job's follower. But a
  // task that is to run again has its old result until it has been admitted.
  if (known > 0)
    skipped_ += known - connection_.call<wire::Receipt>(std::exchange(request, {job_})).admitted;
  for (const core::Range tasks : order) enqueue(tasks);
  // Sent apart, the end could come after a first failure has stopped the job.
  request.last = request.complete = done_ = unread_ == 0;
  auto receipt = connection_.call<wire::Receipt>(request);
  if (request.last) return false;
  const auto too_far_ahead = [&] {
    const std::lock_guard lock(mutex_);
    return order_.size() > kMaxOrderedRanges ||
           (fed_rows_ > 0 && receipt.waiting * (fed_bytes_ / fed_rows_) > kMaxWaitingBytes);
  };
  while (!receipt.stopped && too_far_ahead() && !interrupt_.input_ended(200)) {
    receipt = connection_.call<wire::Receipt>(wire::Feed{job_});
  }
  return !receipt.stopped && !interrupt_.input_ended();
}

void Feeder::enqueue(core::Range tasks) {
  if (!keep_order_ || tasks.empty()) return;
  const std::lock_guard lock(mutex_);
  if (!order_.empty() && order_.back().end == tasks.begin) {
    order_.back().end = tasks.end;
  } else {
    order_.push_back(tasks);
  }
}

core::Range Feeder::next_in_order() {
  const std::lock_guard lock(mutex_);
  return order_.empty() ? core::Range{} : order_.front();
}

void Feeder::pass(core::TaskId end) {
  const std::lock_guard lock(mutex_);
  order_.front().begin = end;
  if (order_.front().empty()) order_.pop_front();
}

std::optional<Error> Feeder::error() {
  const std::lock_guard lock(mutex_);
  return error_;
}

}  // namespace posse::client
