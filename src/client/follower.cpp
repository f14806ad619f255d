#include "client/follower.hpp"

#include "base/clock.hpp"
#include "exec/keeper.hpp"

namespace posse::client {
namespace {

using namespace std::chrono_literals;

std::vector<core::Range> as_ranges(const std::vector<std::uint64_t>& tickets) {
  core::RangeSet set;
  for (const std::uint64_t ticket : tickets) set.put(core::Range::only(ticket));
  std::vector<core::Range> ranges;
  for (const auto& entry : set.find({0, UINT64_MAX})) ranges.push_back(entry.range);
  return ranges;
}

}  // namespace

Follower::Follower(std::function<Fd()> connect, Feeder& feeder, Audience& audience,
                   const Interrupt& interrupt, const Options& options)
    : connect_(std::move(connect)),
      feeder_(feeder),
      audience_(audience),
      interrupt_(interrupt),
      options_(options),
      server_(
          connect_(), [this](const std::string& why) { tell_trouble(why); }, [this] { attend(); }),
      request_{.job = options.job, .ordered = options.keep_order, .inputs = options.with_inputs} {}

void Follower::run() {
  try {
    while (!step()) attend();
    attend();
  } catch (const GaveUp&) {
    // Its end could not be stored. To a resume it will look like a crash, which is as good.
  }
}

bool Follower::step() {
  // No tasks in input order is a way to ask for the counts alone.
  const bool showing = options_.show_output && !stopper_;
  request_.ordered |= !showing;
  if (request_.ordered) request_.range = showing ? feeder_.next_in_order() : core::Range{};
  auto page = server_.call<wire::Page>(request_);
  tally_ = page.tally;

  std::ranges::stable_sort(page.records, {}, [](const wire::Record& r) { return r.result.task; });
  std::vector<std::uint64_t> shown;
  if (!page.records.empty() && !stopper_) reader_gone_ = !audience_.show(page, shown);
  request_.delivered = as_ranges(shown);
  request_.seen = page.more ? 0 : page.serial;
  if (!request_.ordered) {
    request_.range.begin = page.range.end;
  } else if (!page.range.empty()) {
    feeder_.pass(page.range.end);
  }

  if (!tally_.ended || page.more || !shown.empty()) return false;
  if (!request_.ordered || !showing) return true;
  // What had no place in the order comes last: tasks retried meanwhile, and an earlier run's.
  request_.ordered = false;
  request_.range = {};
  return false;
}

void Follower::attend() {
  if ((interrupt_.raised() || reader_gone_) && !stopper_) {
    interrupt_.end_input();
    stopper_.emplace(connect_()).tell(wire::StopJob{options_.job, core::Stop::Interrupted});
    stopped_at_ = steady_now();
  }
  if (stopper_ && steady_now() - stopped_at_ > exec::kGrace + 3s) throw GaveUp{};
  if (stopper_ && steady_now() - stopped_at_ > 500ms && tally_.running > 0 &&
      !std::exchange(told_of_wait_, true)) {
    audience_.notice(
        "waiting for tasks to end; Ctrl-C again kills them, and --resume goes on later");
  }
  if (feeder_.done() && !std::exchange(told_of_input_, true)) {
    if (const std::optional<Error> error = feeder_.error()) audience_.notice(error->what());
    audience_.inputs_ended(feeder_.skipped());
  }
  audience_.progress(tally_);
}

void Follower::tell_trouble(const std::string& why) {
  // Every slot may have the same news.
  if (trouble_told_at_ && steady_now() - *trouble_told_at_ < 60s) return;
  trouble_told_at_ = steady_now();
  audience_.notice(why + "; the job goes on once there is room (`posse forget` frees some)");
}

}  // namespace posse::client
