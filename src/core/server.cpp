#include "core/server.hpp"

namespace posse::core {
namespace {

// A commit costs about as much CPU as starting a process, so one per task would halve the rate.
// After each the server rests for a multiple of the time it took, unless someone is waiting.
constexpr int kRestFactor = 128;
constexpr Duration kMaxRest = std::chrono::milliseconds(50);

}  // namespace

void Server::submit(JobId job, SharedSpec spec) { jobs_.try_emplace(job, job, std::move(spec)); }

void Server::restore(JobId job, Backlog backlog, Instant now) {
  jobs_.try_emplace(job, job, std::move(backlog), now + grace_);
}

Ledger* Server::find(JobId job) {
  const auto it = jobs_.find(job);
  return it == jobs_.end() ? nullptr : &it->second;
}

void Server::stop(JobId job, Stop reason) {
  if (Ledger* ledger = find(job)) {
    ledger->stop(reason);
    halt(job, *ledger, kAllTasks);
  }
}

void Server::cancel(JobId job, TaskId task) {
  if (Ledger* ledger = find(job)) {
    ledger->cancel(Range::only(task));
    halt(job, *ledger, Range::only(task));
  }
}

void Server::throttle(JobId job, bool on) {
  if (on && jobs_.contains(job)) {
    throttled_.insert(job);
  } else {
    throttled_.erase(job);
  }
}

void Server::halt(JobId id, const Ledger& job, Range range) {
  for (const Halt& order : job.halts(range)) {
    for (const auto& [node_id, node] : nodes_) {
      if (node.jobs.contains(id)) orders_.emplace_back(node_id, order);
    }
  }
}

void Server::join(NodeId node, Hello hello) {
  if (node == NodeId::Nobody || nodes_.contains(node)) return;
  std::set<JobId> jobs;
  for (const Claim& claim : hello.claims) {
    Ledger* job = find(claim.job);
    if (job == nullptr || capacity(*job->spec(), hello.ad) == 0) {
      orders_.emplace_back(node, JobEnded{claim.job});
      continue;
    }
    for (const Range stale : job->adopt(node, claim)) {
      orders_.emplace_back(node, Halt{{claim.job, stale, claim.epoch}, true});
    }
    if (!jobs.insert(claim.job).second) continue;
    for (const Halt& order : job->halts()) orders_.emplace_back(node, order);
  }
  nodes_[node] = {std::move(hello.ad), std::move(jobs)};
}

void Server::report(NodeId node, Report report, Instant now) {
  const auto sender = nodes_.find(node);
  if (sender == nodes_.end()) return;
  sender->second.reported = report.serial;
  sender->second.recalling = false;
  wanted_ = true;
  Ledger* job = find(report.job);
  if (job == nullptr) return;
  const Stop before = job->stopped();
  for (Result& result : report.results) {
    result.node = sender->second.ad.name;
    job->settle(node, std::move(result));
  }
  for (const Claim& claim : report.released) job->release(node, claim);
  for (const Claim& claim : report.started) job->mark_started(node, claim, now);
  if (job->stopped() != before) halt(report.job, *job, kAllTasks);
}

void Server::leave(NodeId node, Instant now) {
  if (nodes_.erase(node) == 0) return;
  for (auto& [id, job] : jobs_) job.orphan(node, now + grace_);
}

std::uint64_t Server::next_commit(bool hurry) {
  wanted_ = true;
  hurry_ |= hurry;
  return serial_ + 1;
}

void Server::committed(Instant now) {
  if (!in_flight_since_) return;
  rest_until_ = now + std::min((now - *in_flight_since_) * kRestFactor, kMaxRest);
  in_flight_since_.reset();
  for (auto& [id, order] : std::exchange(gated_, {})) {
    const auto node = nodes_.find(id);
    if (const auto* grant = std::get_if<Grant>(&order)) {
      Ledger* job = find(grant->lease.job);
      if (job == nullptr) continue;
      // A grant that a halt has overtaken, or whose node has left, is known not to have started.
      if (node == nodes_.end() || !job->halts(grant->lease.range).empty()) {
        job->release(node == nodes_.end() ? NodeId::Nobody : id, grant->lease);
        continue;
      }
      if (node->second.jobs.insert(grant->lease.job).second) {
        orders_.emplace_back(id, JobBegan{grant->lease.job, job->spec()});
      }
    }
    if (node != nodes_.end()) orders_.emplace_back(id, std::move(order));
  }
}

Server::Actions Server::step(Instant now) {
  Actions actions;
  for (auto& [id, job] : jobs_) {
    const Stop before = job.stopped();
    actions.wake = std::min(actions.wake, job.expire(now));
    if (job.stopped() != before) halt(id, job, kAllTasks);
    if (job.waiting() == 0) recall(id, job);
    wanted_ |= job.changed();
  }
  if (!in_flight_since_) {
    if (now >= rest_until_ || pressing()) {
      actions.commit = cut(now);
    } else if (wanted_) {
      actions.wake = std::min(actions.wake, rest_until_);
    }
  }
  actions.orders = std::exchange(orders_, {});
  return actions;
}

std::string Server::name_of(NodeId node) const {
  const auto it = nodes_.find(node);
  return it == nodes_.end() ? std::string() : it->second.ad.name;
}

std::uint64_t Server::load(NodeId node) const {
  std::uint64_t tasks = 0;
  for (const auto& [id, job] : jobs_) tasks += job.held_by(node);
  return tasks;
}

std::uint64_t Server::idle_slots(const Ledger& job, NodeId id, const Node& node) const {
  const std::uint64_t slots = capacity(*job.spec(), node.ad);
  return slots - std::min(slots, load(id));
}

bool Server::may_lease(JobId id, const Ledger& job) const {
  return job.waiting() > 0 && !throttled_.contains(id);
}

// Whether a client, a job's end or an idle slot waits for the next commit.
bool Server::pressing() const {
  if (hurry_) return true;
  for (const auto& [id, job] : jobs_) {
    if (job.ended()) return true;
    if (!may_lease(id, job)) continue;
    for (const auto& [node_id, node] : nodes_) {
      if (idle_slots(job, node_id, node) > 0) return true;
    }
  }
  return false;
}

void Server::grant(JobId id, Ledger& job) {
  const auto give = [&](NodeId node, std::uint64_t count) {
    while (count > 0 && may_lease(id, job)) {
      Grant grant = job.lease(node, count);
      count -= grant.lease.range.size();
      gated_.emplace_back(node, std::move(grant));
    }
  };
  // Every idle slot gets a task before any node gets a reserve.
  for (const auto& [node_id, node] : nodes_) give(node_id, idle_slots(job, node_id, node));
  if (!may_lease(id, job) || nodes_.empty()) return;
  // Near the end of a job, reserves shrink to an even share.
  const std::uint64_t share = (job.waiting() + nodes_.size() - 1) / nodes_.size();
  for (const auto& [node_id, node] : nodes_) {
    const std::uint64_t target = capacity(*job.spec(), node.ad) * (1 + job.pace().tasks_per_cap());
    give(node_id, std::min(share, target - std::min(target, load(node_id))));
  }
}

void Server::recall(JobId id, const Ledger& job) {
  if (job.stopped() != Stop::None || throttled_.contains(id)) return;
  std::uint64_t idle = 0;
  for (const auto& [node_id, node] : nodes_) idle += idle_slots(job, node_id, node);
  for (auto& [node_id, node] : nodes_) {
    const std::uint64_t slots = capacity(*job.spec(), node.ad);
    const std::uint64_t held = job.held_by(node_id);
    // Only between commits is everything that a node holds known to have reached it.
    if (idle == 0 || held <= slots || in_flight_since_) continue;
    const std::uint64_t count = std::min(held - slots, std::max(idle, (held - slots) / 2));
    if (!std::exchange(node.recalling, true)) orders_.emplace_back(node_id, Recall{id, count});
    idle -= std::min(idle, count);
  }
}

std::optional<Commit> Server::cut(Instant now) {
  Commit commit;
  for (auto it = jobs_.begin(); it != jobs_.end();) {
    auto& [id, job] = *it;
    grant(id, job);
    if (job.changed() || job.ended()) commit.changes.push_back(job.take_change());
    if (!job.ended()) {
      ++it;
      continue;
    }
    for (auto& [node_id, node] : nodes_) {
      if (node.jobs.erase(id) > 0) orders_.emplace_back(node_id, JobEnded{id});
    }
    throttled_.erase(id);
    it = jobs_.erase(it);
  }
  if (commit.changes.empty() && !wanted_) return std::nullopt;
  for (const auto& [node, order] : gated_) commit.grants.push_back(std::get<Grant>(order).lease);
  for (auto& [id, node] : nodes_) {
    if (node.acknowledged == node.reported) continue;
    node.acknowledged = node.reported;
    gated_.emplace_back(id, Ack{node.reported});
  }
  commit.serial = ++serial_;
  in_flight_since_ = now;
  wanted_ = hurry_ = false;
  return commit;
}

}  // namespace posse::core
