// The real server and workers under a seeded schedule of delays, crashes and broken links.

#include <gtest/gtest.h>

#include <deque>
#include <random>

#include "core/server.hpp"
#include "core/worker.hpp"
#include "samples.hpp"

namespace posse::core {
namespace {

using namespace std::chrono_literals;

constexpr Duration kGrace = 2s;
constexpr std::uint64_t kTasks = 150;
constexpr std::uint32_t kRetries = 1;

class World {
 public:
  explicit World(unsigned seed) : random_(seed), machines_(1 + random_() % 3) {
    server_.submit(kJob, spec_);
    server_.find(kJob)->append(numbers(kTasks));
    server_.find(kJob)->close(true);
    step_server();
    commit();
    for (Machine& machine : machines_) boot(machine);
  }

  void run() {
    for (int step = 0; !disk_.ended && !testing::Test::HasFailure(); ++step) {
      ASSERT_LT(step, 1'000'000) << "the job is stuck";
      now_ += Duration(random_() % 2000);
      Machine& machine = machines_[random_() % machines_.size()];
      if (step < 3000 && chance(150)) disturb(machine);
      // A worker that is cut off returns within the grace; what lies beyond needs lease time-outs.
      for (Machine& each : machines_) {
        if (each.node == NodeId::Nobody && (chance(20) || now_ - each.cut_at > kGrace / 2)) {
          connect(each);
        }
      }
      if (chance(2)) talk(machine);
      if (chance(2)) work(machine);
      if (chance(6)) commit();
      step_server();
    }
    for (TaskId task = 1; task <= kTasks; ++task) {
      const Task& record = tasks_[task];
      ASSERT_TRUE(record.final) << "task " << task;
      ASSERT_LE(record.executions, record.attempts) << "task " << task << " ran unrecorded";
      ASSERT_LE(record.failures, kRetries + 1) << "task " << task;
    }
  }

 private:
  struct Task {
    bool running = false;
    bool final = false;
    std::uint32_t executions = 0;
    std::uint32_t attempts = 0;
    std::uint32_t failures = 0;
  };
  struct Slot {
    Range range;  ///< Its first task runs.
    ShiftReport report;
    Range kill;
  };
  struct Machine {
    std::optional<Worker> worker;
    NodeId node{};
    Instant cut_at;
    std::deque<Order> down;
    std::deque<Report> up;
    std::map<std::uint32_t, Slot> slots;
  };

  bool chance(unsigned one_in) { return random_() % one_in == 0; }

  void boot(Machine& machine) {
    for (const auto& [index, slot] : machine.slots) tasks_[slot.range.begin].running = false;
    machine = {Worker({"node", "me", static_cast<std::uint32_t>(1 + random_() % 3), 0})};
    connect(machine);
  }

  void connect(Machine& machine) {
    machine.node = NodeId{++last_node_};
    server_.join(machine.node, machine.worker->connect());
    step_worker(machine);
  }

  void cut(Machine& machine) {
    if (machine.node == NodeId::Nobody) return;
    server_.leave(std::exchange(machine.node, NodeId::Nobody), now_);
    machine.cut_at = now_;
    machine.down.clear();
    machine.up.clear();
  }

  void disturb(Machine& machine) {
    switch (random_() % 5) {
      case 0:
        return cut(machine);
      case 1:
        cut(machine);
        return boot(machine);
      case 2:
        return server_.cancel(kJob, 1 + random_() % kTasks);
      case 3:
        if (machine.slots.empty()) return;
        tasks_[machine.slots.begin()->second.range.begin].running = false;
        machine.worker->lose(machine.slots.begin()->first,
                             machine.slots.begin()->second.range.begin + 1);
        machine.slots.erase(machine.slots.begin());
        return step_worker(machine);
      default:
        return restart_server();
    }
  }

  void restart_server() {
    // The commit in flight may or may not have reached the disk.
    if (in_flight_ && chance(2)) store(*in_flight_);
    in_flight_.reset();
    for (Machine& machine : machines_) cut(machine);
    server_ = Server(kGrace);
    if (disk_.ended) return;
    Backlog backlog{spec_, kTasks, disk_.epoch, {}, disk_.leases};
    for (TaskId task = 1; task <= kTasks; ++task) {
      const Task& record = tasks_[task];
      if (!record.final) backlog.tasks.put(Range::only(task), {record.attempts, record.failures});
    }
    server_.restore(kJob, backlog, now_);
    server_.find(kJob)->admit(kAllTasks);
    server_.find(kJob)->close(false);
  }

  void talk(Machine& machine) {
    if (!machine.up.empty()) {
      server_.report(machine.node, std::move(machine.up.front()), now_);
      machine.up.pop_front();
    }
    if (!machine.down.empty()) {
      machine.worker->obey(std::move(machine.down.front()));
      machine.down.pop_front();
      step_worker(machine);
    }
  }

  void start(TaskId task) {
    Task& record = tasks_[task];
    EXPECT_FALSE(record.running) << "two attempts of task " << task << " at once";
    EXPECT_FALSE(record.final) << "task " << task << " ran after its result was recorded";
    record.running = true;
    ++record.executions;
  }

  /// One slot's task ends, or turns out to be slow.
  void work(Machine& machine) {
    if (machine.slots.empty()) return;
    const auto it = std::next(machine.slots.begin(), random_() % machine.slots.size());
    const std::uint32_t index = it->first;
    Slot& slot = it->second;
    const TaskId task = slot.range.begin;
    if (chance(10)) {
      slot.range.end = task + 1;
    } else {
      tasks_[task].running = false;
      slot.report.results.push_back(
          {.task = task,
           .outcome = slot.kill.contains(task) ? Outcome::Halted : Outcome::Exited,
           .code = chance(8),
           .elapsed = 5ms});
      if (++slot.range.begin < slot.range.end) return start(task + 1);
    }
    slot.report.unstarted = task + 1;
    machine.worker->hear(index, std::exchange(slot.report, {}));
    if (slot.range.empty()) machine.slots.erase(it);
    step_worker(machine);
  }

  void step_worker(Machine& machine) {
    const Worker::Actions actions = machine.worker->step();
    for (const Worker::Recess& recess : actions.recesses) {
      Slot& slot = machine.slots.at(recess.slot);
      slot.range.end = slot.range.begin + 1;
      if (recess.kill.contains(slot.range.begin)) slot.kill = recess.kill;
    }
    for (const Worker::Shift& shift : actions.shifts) {
      EXPECT_TRUE(machine.slots.emplace(shift.slot, Slot{shift.tasks.lease.range}).second);
      start(shift.tasks.lease.range.begin);
    }
    if (machine.node == NodeId::Nobody) return;
    for (const auto& report : actions.reports) machine.up.push_back(*report);
  }

  void step_server() {
    Server::Actions actions = server_.step(now_);
    for (auto& [node, order] : actions.orders) {
      if (auto* grant = std::get_if<Grant>(&order)) {
        grant->inputs = numbers(grant->lease.range.size());
      }
      for (Machine& machine : machines_) {
        if (machine.node == node) machine.down.push_back(order);
      }
    }
    if (!actions.commit) return;
    EXPECT_FALSE(in_flight_);
    in_flight_ = std::move(actions.commit);
  }

  void commit() {
    if (!in_flight_) return;
    store(*std::exchange(in_flight_, std::nullopt));
    server_.committed(now_);
  }

  void store(const Commit& commit) {
    for (const JobChange& change : commit.changes) {
      for (const Result& result : change.results) {
        Task& record = tasks_[result.task];
        EXPECT_FALSE(record.final) << "a second result for task " << result.task;
        record.final = result.final();
        record.attempts = result.attempt;
        record.failures += result.outcome == Outcome::Exited && result.code != 0;
      }
      disk_ = change;
    }
  }

  std::mt19937 random_;
  Instant now_{1000s};
  SharedSpec spec_ = sample_spec({.retries = kRetries});
  Server server_{kGrace};
  std::optional<Commit> in_flight_;
  JobChange disk_;
  std::vector<Machine> machines_;
  std::uint32_t last_node_ = 0;
  std::map<TaskId, Task> tasks_;
};

TEST(Faults, EachTaskGetsOneResultAndNeverRunsTwiceAtOnce) {
  for (unsigned seed = 1; seed <= 500 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    World(seed).run();
  }
}

}  // namespace
}  // namespace posse::core
