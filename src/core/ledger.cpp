#include "core/ledger.hpp"

namespace posse::core {
namespace {

// A task that takes its own supervisor down must not come back for ever.
constexpr std::uint32_t kMaxLosses = 3;
// The output that one slot's reserve may come to.
constexpr std::uint64_t kReserveBytes = 16 << 20;

}  // namespace

Ledger::Ledger(JobId id, SharedSpec spec) : id_(id), spec_(std::move(spec)) {
  change_.submitted = spec_;
}

Ledger::Ledger(JobId id, Backlog backlog, Instant deadline)
    : id_(id),
      spec_(std::move(backlog.spec)),
      total_(backlog.total),
      epoch_(backlog.epoch),
      parked_(std::move(backlog.tasks)),
      withheld_(std::move(backlog.withheld)) {
  for (const Claim& claim : backlog.leases) {
    for (const auto& [range, tries] : parked_.take(claim.range)) {
      hold(range, {claim.epoch, NodeId::Nobody, tries, true, deadline});
    }
  }
}

void Ledger::close(bool inputs_complete) {
  if (feeders_ > 0) --feeders_;
  change_.inputs_complete |= inputs_complete && stop_ == Stop::None;
  changed_ = true;
}

Range Ledger::append(Inputs inputs) {
  if (stop_ != Stop::None || inputs.count == 0 || inputs.count > kMaxTasks - total_) return {};
  const Range range{total_ + 1, total_ + 1 + inputs.count};
  total_ += inputs.count;
  waiting_.put(range);
  change_.inputs.push_back(std::move(inputs));
  changed_ = true;
  return range;
}

std::uint64_t Ledger::admit(Range range) {
  std::uint64_t count = 0;
  for (const auto& part : withheld_.take(range)) count += part.range.size();
  for (const auto& [part, tries] : revive(range)) {
    put_back(part, {.tries = tries});
    count += part.size();
  }
  for (auto [part, lease] : unhold(range, [](const Lease& l) { return l.parked; })) {
    lease.parked = false;
    hold(part, lease);
    count += part.size();
  }
  return count;
}

std::vector<RangeMap<Tries>::Entry> Ledger::revive(Range range) {
  auto parts = parked_.take(range);
  for (const auto& part : parts) change_.revived.put(part.range);
  changed_ |= !parts.empty();
  return parts;
}

void Ledger::requeue(const RangeMap<Tries>& tasks) {
  failures_ = 0;
  for (const auto& [range, tries] : tasks.find()) {
    withheld_.take(range);
    parked_.take(range);
    put_back(range, {.tries = tries});
  }
}

Grant Ledger::lease(NodeId holder, std::uint64_t count) {
  const auto [run, tries] = waiting_.front();
  const Range range = run.front(count);
  waiting_.take(range);
  epoch_ = Epoch{static_cast<std::uint64_t>(epoch_) + 1};
  hold(range, {epoch_, holder, tries});
  changed_ = true;
  return {{id_, range, epoch_}, tries.attempts + 1, tries.failures >= spec_->limits.retries};
}

void Ledger::settle(NodeId holder, Result result) {
  for (auto [range, lease] : unhold(holder, {id_, Range::only(result.task), result.epoch})) {
    if (result.outcome == Outcome::Lost) {
      ++lease.tries.losses;
    } else {
      // A task that prints much counts as long, so that a reserve cannot run far past a slow
      // reader.
      const auto printed =
          static_cast<std::int64_t>(std::min(result.output_bytes(), kReserveBytes));
      pace_.add(std::max(result.elapsed, kLeaseAhead * printed / std::int64_t{kReserveBytes}));
    }
    conclude(lease, std::move(result));
    return;
  }
}

void Ledger::conclude(Lease lease, Result result) {
  const Range range = Range::only(result.task);
  result.attempt = ++lease.tries.attempts;
  result.state = judge(result, lease.tries);
  doomed_.take(range);
  if (!result.final()) put_back(range, lease);
  if (lease.parked && result.state == TaskState::Failed) withheld_.put(range);
  const bool failed = result.state == TaskState::Failed;
  change_.results.push_back(std::move(result));
  changed_ = true;
  if (failed && ++failures_ == spec_->limits.max_fails) stop(Stop::MaxFails);
}

TaskState Ledger::judge(const Result& result, Tries& tries) const {
  if (result.succeeded()) return TaskState::Succeeded;
  if (stop_ == Stop::Cancelled || !doomed_.find(Range::only(result.task)).empty()) {
    return TaskState::Cancelled;
  }
  if (result.outcome == Outcome::Lost) {
    const bool again = !spec_->limits.no_rerun && tries.losses < kMaxLosses;
    return again ? TaskState::Waiting : TaskState::Failed;
  }
  // A batch system that ends an allocation signals the tasks along with the run.
  const bool swept = stop_ == Stop::Interrupted && result.outcome == Outcome::Signalled;
  if (result.outcome == Outcome::Halted || swept) return TaskState::Waiting;
  const bool again = tries.failures++ < spec_->limits.retries && stop_ != Stop::MaxFails;
  return again ? TaskState::Waiting : TaskState::Failed;
}

void Ledger::release(NodeId holder, const Claim& claim) {
  for (const auto& [range, lease] : unhold(holder, claim)) {
    TaskId next = range.begin;
    for (const auto& doomed : doomed_.take(range)) {
      put_back({next, doomed.range.begin}, lease);
      record_cancelled(doomed.range, lease.tries);
      next = doomed.range.end;
    }
    put_back({next, range.end}, lease);
    changed_ = true;
  }
}

void Ledger::mark_started(NodeId holder, const Claim& claim, Instant now) {
  for (const auto& [range, lease] : leases_.find(claim.range.front(1))) {
    if (lease.holder == holder && lease.epoch == claim.epoch) running_.emplace(range.begin, now);
  }
}

void Ledger::orphan(NodeId holder, Instant deadline) {
  if (held_by(holder) == 0) return;
  for (auto [range, lease] :
       unhold(kAllTasks, [&](const Lease& l) { return l.holder == holder; })) {
    lease.holder = NodeId::Nobody;
    lease.deadline = deadline;
    hold(range, lease);
  }
}

std::vector<Range> Ledger::adopt(NodeId holder, const Claim& claim) {
  std::vector<Range> stale;
  TaskId next = claim.range.begin;
  for (auto [range, lease] :
       unhold(claim.range, [&](const Lease& l) { return l.epoch == claim.epoch; })) {
    if (next < range.begin) stale.push_back({next, range.begin});
    next = range.end;
    lease.holder = holder;
    lease.deadline = {};
    hold(range, lease);
  }
  if (next < claim.range.end) stale.push_back({next, claim.range.end});
  return stale;
}

Instant Ledger::expire(Instant now) {
  Instant next = Instant::max();
  if (held_by(NodeId::Nobody) == 0) return next;
  const auto due = [&](const Lease& lease) {
    if (lease.holder != NodeId::Nobody) return false;
    if (lease.deadline > now) next = std::min(next, lease.deadline);
    return lease.deadline <= now;
  };
  for (const auto& [range, lease] : unhold(kAllTasks, due)) {
    for (TaskId task = range.begin; task < range.end; ++task) {
      conclude(lease, {.task = task, .epoch = lease.epoch, .outcome = Outcome::Lost});
    }
  }
  return next;
}

void Ledger::stop(Stop reason) {
  stop_ = std::max(stop_, reason);
  waiting_ = {};
  changed_ = true;
}

void Ledger::cancel(Range range) {
  for (const auto& [part, tries] : waiting_.take(range)) record_cancelled(part, tries);
  for (const auto& [part, tries] : revive(range)) record_cancelled(part, tries);
  for (const Leased& leased : leases_.find(range)) doomed_.put(leased.range);
}

std::vector<Halt> Ledger::halts(Range range) const {
  std::vector<Halt> halts;
  // Tasks that run when too many have failed may finish: their work is not thrown away.
  if (stop_ != Stop::None) halts.push_back({{id_, range, Epoch::Any}, stop_ != Stop::MaxFails});
  for (const auto& doomed : doomed_.find(range)) {
    halts.push_back({{id_, doomed.range, Epoch::Any}, true});
  }
  return halts;
}

JobChange Ledger::take_change() {
  JobChange change = std::exchange(change_, {});
  change.job = id_;
  for (const auto& [range, lease] : leases_.find()) {
    change.leases.push_back({id_, range, lease.epoch});
  }
  change.epoch = epoch_;
  change.stop = stop_;
  change.ended = ended();
  changed_ = false;
  return change;
}

bool Ledger::ended() const {
  return leases_.empty() && (stop_ != Stop::None || (feeders_ == 0 && waiting_.empty()));
}

std::uint64_t Ledger::held_by(NodeId holder) const {
  const auto it = held_.find(holder);
  return it == held_.end() ? 0 : it->second;
}

NodeId Ledger::holder_of(TaskId task) const {
  const auto found = leases_.find(Range::only(task));
  return found.empty() ? NodeId::Nobody : found.front().value.holder;
}

void Ledger::hold(Range range, const Lease& lease) {
  leases_.put(range, lease);
  held_[lease.holder] += range.size();
}

template <typename Predicate>
std::vector<Ledger::Leased> Ledger::unhold(Range range, const Predicate& wanted) {
  std::vector<Leased> taken = leases_.take_if(range, wanted);
  for (const auto& [part, lease] : taken) {
    if ((held_[lease.holder] -= part.size()) == 0) held_.erase(lease.holder);
    running_.erase(running_.lower_bound(part.begin), running_.lower_bound(part.end));
  }
  return taken;
}

std::vector<Ledger::Leased> Ledger::unhold(NodeId holder, const Claim& claim) {
  return unhold(claim.range, [&](const Lease& lease) {
    return lease.holder == holder && lease.epoch == claim.epoch;
  });
}

void Ledger::put_back(Range range, const Lease& lease) {
  if (stop_ == Stop::None) (lease.parked ? parked_ : waiting_).put(range, lease.tries);
}

void Ledger::record_cancelled(Range range, Tries tries) {
  for (TaskId task = range.begin; task < range.end; ++task) {
    change_.results.push_back({.task = task,
                               .attempt = tries.attempts,
                               .outcome = Outcome::Halted,
                               .state = TaskState::Cancelled});
  }
  changed_ = true;
}

}  // namespace posse::core
