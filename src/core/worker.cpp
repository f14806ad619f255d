#include "core/worker.hpp"

#include <functional>
#include <utility>

namespace posse::core {

Range Worker::Part::within(const Claim& tasks) const {
  const Claim& lease = grant->lease;
  const bool same =
      lease.job == tasks.job && (tasks.epoch == Epoch::Any || tasks.epoch == lease.epoch);
  return same ? range & tasks.range : Range{};
}

Hello Worker::connect() {
  Hello hello{ad_};
  for (const Part& part : queue_) hello.claims.push_back(part.claim());
  for (const Slot& slot : slots_) {
    if (slot.part.grant) hello.claims.push_back(slot.part.claim());
  }
  for (const auto& report : reports_) {
    for (const Result& result : report->results) {
      hello.claims.push_back({report->job, Range::only(result.task), result.epoch});
    }
    hello.claims.insert(hello.claims.end(), report->released.begin(), report->released.end());
  }
  // The parent tells of a job again before it grants any more of it.
  for (const auto& [id, job] : jobs_) ended_.insert(id);
  for (const Claim& claim : hello.claims) ended_.erase(claim.job);
  sent_ = 0;
  return hello;
}

void Worker::obey(Order order) {
  std::visit([this](auto& value) { apply(value); }, order);
}

void Worker::apply(JobBegan& order) {
  ended_.erase(order.job);
  if (order.spec) jobs_.try_emplace(order.job, Job{std::move(order.spec)});
}

void Worker::apply(const JobEnded& order) {
  apply(Halt{{order.job, kAllTasks, Epoch::Any}, true});
  ended_.insert(order.job);
}

void Worker::apply(Grant& order) {
  const auto job = jobs_.find(order.lease.job);
  const Range range = order.lease.range;
  if (job == jobs_.end() || ended_.contains(job->first) || range.empty()) return;
  if (order.inputs.count != range.size()) return;
  job->second.queued += range.size();
  // A retry goes first, since output in input order waits for it.
  const auto place = order.attempt == 1 ? queue_.end() : std::ranges::find_if(queue_, [](auto& p) {
    return p.grant->attempt == 1;
  });
  queue_.insert(place, {std::make_shared<const Grant>(std::move(order)), range});
}

void Worker::apply(const Halt& order) {
  for (auto it = queue_.begin(); it != queue_.end();) {
    const Range cut = it->within(order.tasks);
    if (cut.empty()) {
      ++it;
      continue;
    }
    jobs_.at(order.tasks.job).queued -= cut.size();
    release({it->grant, cut});
    for (const Range rest : {Range{it->range.begin, cut.begin}, Range{cut.end, it->range.end}}) {
      if (!rest.empty()) queue_.insert(it, {it->grant, rest});
    }
    it = queue_.erase(it);
  }
  for (std::uint32_t index = 0; index < slots_.size(); ++index) {
    Slot& slot = slots_[index];
    const Range cut = slot.part.grant ? slot.part.within(order.tasks) : Range{};
    if (cut.empty()) continue;
    if (!std::exchange(slot.halted, true)) ++halted_slots_;
    recess(index, order.kill ? cut : Range{});
  }
}

void Worker::apply(const Recall& order) {
  std::uint64_t count = order.count;
  for (auto it = queue_.end(); count > 0 && it != queue_.begin();) {
    if ((--it)->grant->lease.job != order.job) continue;
    const std::uint64_t cut = std::min(count, it->range.size());
    count -= cut;
    jobs_.at(order.job).queued -= cut;
    release({it->grant, {it->range.end - cut, it->range.end}});
    it->range.end -= cut;
    if (it->range.empty()) it = queue_.erase(it);
  }
}

void Worker::apply(const Ack& order) {
  acknowledged_ = std::max(acknowledged_, std::min(order.serial, sent_));
  while (!reports_.empty() && reports_.front()->serial <= acknowledged_) reports_.pop_front();
}

void Worker::hear(std::uint32_t slot, ShiftReport report) {
  if (!busy(slot)) return;
  spare_slots_ -= std::exchange(slots_[slot].spare, false);
  Part& part = slots_[slot].part;
  const JobId id = part.grant->lease.job;
  Job& job = jobs_.at(id);
  for (Result& result : report.results) {
    if (part.range.empty() || result.task != part.range.begin) continue;
    ++part.range.begin;
    result.epoch = part.grant->lease.epoch;
    job.pace.add(result.elapsed);
    const bool counts = !result.succeeded() && part.grant->last_try;
    report_for(id).results.push_back(std::move(result));
    const std::uint64_t max_fails = job.spec->limits.max_fails;
    if (counts && max_fails > 0 && ++job.failures >= max_fails) job.awaited_serial = serial_;
  }
  const Part rest{part.grant, part.range & Range{report.unstarted, part.range.end}};
  if (!rest.range.empty()) {
    part.range.end = rest.range.begin;
    if (slots_[slot].halted) {
      release(rest);
    } else {
      queue_.push_front(rest);
      job.queued += rest.range.size();
    }
  }
  if (part.range.empty()) {
    vacate(slot, job);
  } else {
    report_for(id).started.push_back(part.claim());
  }
}

void Worker::lose(std::uint32_t slot, TaskId unstarted) {
  if (!busy(slot)) return;
  // Counting the slot as halted sends the unstarted tasks up, where their start was announced.
  if (!std::exchange(slots_[slot].halted, true)) ++halted_slots_;
  const Range started = slots_[slot].part.range & Range{0, unstarted};
  ShiftReport report{.unstarted = unstarted};
  for (TaskId task = started.begin; task < started.end; ++task) {
    report.results.push_back({.task = task, .outcome = Outcome::Lost});
  }
  hear(slot, std::move(report));
}

Worker::Actions Worker::step() {
  // No task may wait behind another in a shift while a slot has nothing to do.
  const bool idle = queue_.empty() && used_.cpus < ad_.cpus;
  for (std::uint32_t slot = 0; idle && spare_slots_ > 0; ++slot) {
    if (slots_[slot].spare) recess(slot, {});
  }
  while (!queue_.empty()) {
    Part& part = queue_.front();
    Job& job = jobs_.at(part.grant->lease.job);
    if (!may_start(part, job)) break;
    start(part, job);
    if (part.range.empty()) queue_.pop_front();
  }
  if (halted_slots_ == 0) {
    for (const JobId job : std::exchange(ended_, {})) jobs_.erase(job);
  }
  auto unsent = reports_.end();
  while (unsent != reports_.begin() && (*std::prev(unsent))->serial > sent_) --unsent;
  actions_.reports.assign(unsent, reports_.end());
  sent_ = sealed_ = serial_;
  return std::exchange(actions_, {});
}

bool Worker::busy(std::uint32_t slot) const {
  return slot < slots_.size() && slots_[slot].part.grant;
}

Report& Worker::report_for(JobId job) {
  if (serial_ == sealed_ || reports_.back()->job != job) {
    reports_.push_back(std::make_shared<Report>(Report{++serial_, job}));
  }
  return *reports_.back();
}

void Worker::release(const Part& part) {
  report_for(part.grant->lease.job).released.push_back(part.claim());
}

void Worker::recess(std::uint32_t slot, Range kill) {
  spare_slots_ -= std::exchange(slots_[slot].spare, false);
  actions_.recesses.push_back({slot, kill});
}

void Worker::vacate(std::uint32_t slot, const Job& job) {
  used_.cpus -= job.spec->needs.cpus;
  used_.memory_bytes -= job.spec->needs.memory_bytes;
  if (slots_[slot].halted) --halted_slots_;
  slots_[slot] = {};
  idle_.push_back(slot);
  std::ranges::push_heap(idle_, std::greater{});
}

bool Worker::may_start(const Part& part, const Job& job) const {
  const Needs& needs = job.spec->needs;
  if (job.awaited_serial > acknowledged_ || needs.cpus > ad_.cpus - used_.cpus ||
      needs.memory_bytes > ad_.memory_bytes - used_.memory_bytes) {
    return false;
  }
  if (used_.cpus + needs.cpus > limit_) return false;
  // A stale attempt that is being killed has to be gone before its successor starts.
  const Claim tasks{part.grant->lease.job, part.range, Epoch::Any};
  return halted_slots_ == 0 || std::ranges::none_of(slots_, [&](const Slot& slot) {
           return slot.halted && !slot.part.within(tasks).empty();
         });
}

void Worker::start(Part& part, Job& job) {
  if (idle_.empty()) {
    idle_.push_back(static_cast<std::uint32_t>(slots_.size()));
    slots_.emplace_back();
  }
  std::ranges::pop_heap(idle_, std::greater{});
  const std::uint32_t slot = idle_.back();
  idle_.pop_back();

  // Shifts shrink with the queue, so that all slots run dry together.
  const std::uint64_t share = job.queued / (capacity(*job.spec, ad_) + 1);
  // A task that runs again goes alone, since it may be what took a whole shift down.
  const std::uint64_t most = part.grant->attempt > 1 ? 1 : job.pace.tasks_per_cap();
  const Part taken{part.grant, part.range.front(std::clamp<std::uint64_t>(share, 1, most))};
  part.range.begin = taken.range.end;
  job.queued -= taken.range.size();
  used_.cpus += job.spec->needs.cpus;
  used_.memory_bytes += job.spec->needs.memory_bytes;
  slots_[slot] = {.part = taken, .spare = taken.range.size() > 1};
  spare_slots_ += slots_[slot].spare;

  const Grant& grant = *taken.grant;
  Inputs inputs =
      grant.inputs.slice(taken.range.begin - grant.lease.range.begin, taken.range.size());
  actions_.shifts.push_back(
      {slot, job.spec, {taken.claim(), grant.attempt, grant.last_try, std::move(inputs)}});
  report_for(grant.lease.job).started.push_back(taken.claim());
}

}  // namespace posse::core
