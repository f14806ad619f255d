#include "core/server.hpp"

#include <gtest/gtest.h>

#include "samples.hpp"

namespace posse::core {
namespace {

using namespace std::chrono_literals;

constexpr NodeId kA{1};
constexpr NodeId kB{2};
constexpr Duration kGrace = 10s;

class ServerTest : public testing::Test {
 protected:
  void submit(std::uint64_t tasks, Limits limits = {}, Needs needs = {}) {
    server.submit(kJob, sample_spec(limits, needs));
    server.find(kJob)->append(numbers(tasks));
    server.find(kJob)->close(true);
  }
  void join(NodeId node, std::uint32_t cpus, std::vector<Claim> claims = {}) {
    server.join(node, {{"node", "me", cpus, 1000}, std::move(claims)});
  }
  void finish(NodeId node, const Claim& lease, int code = 0, Duration elapsed = 1s) {
    Report report{++serial, kJob};
    for (TaskId task = lease.range.begin; task < lease.range.end; ++task) {
      report.results.push_back(
          {.task = task, .epoch = lease.epoch, .code = code, .elapsed = elapsed});
    }
    server.report(node, report, now);
  }

  /// One step, and the commit that it starts, if any, is left in flight.
  bool step() {
    Server::Actions actions = server.step(now);
    orders.insert(orders.end(), actions.orders.begin(), actions.orders.end());
    for (const JobChange& change : actions.commit.value_or(Commit{}).changes) {
      results.insert(results.end(), change.results.begin(), change.results.end());
      last = change;
    }
    return actions.commit.has_value();
  }
  void settle() {
    orders.clear();
    for (now += 1s; step();) server.committed(now);
  }
  template <typename T>
  std::vector<T> sent(NodeId node) {
    std::vector<T> found;
    for (const auto& [to, order] : orders) {
      if (to == node && std::holds_alternative<T>(order)) found.push_back(std::get<T>(order));
    }
    return found;
  }
  std::uint64_t granted(NodeId node) {
    std::uint64_t tasks = 0;
    for (const Grant& grant : sent<Grant>(node)) tasks += grant.lease.range.size();
    return tasks;
  }

  Server server{kGrace};
  Instant now{100s};
  std::uint64_t serial = 0;
  std::vector<std::pair<NodeId, Order>> orders;
  std::vector<Result> results;
  JobChange last;
};

TEST_F(ServerTest, GrantsAndAcknowledgesOnlyWhatIsDurable) {
  join(kA, 1);
  submit(1);
  ASSERT_TRUE(step());
  EXPECT_TRUE(orders.empty());
  EXPECT_EQ(last.leases.size(), 1);
  server.committed(now);
  step();
  ASSERT_EQ(sent<JobBegan>(kA).size(), 1);
  finish(kA, sent<Grant>(kA).at(0).lease);
  ASSERT_TRUE(step());
  EXPECT_TRUE(sent<Ack>(kA).empty());
  server.committed(now);
  step();
  EXPECT_EQ(sent<Ack>(kA).at(0).serial, 1);
  EXPECT_TRUE(last.ended);
}

TEST_F(ServerTest, LeasesByRateOnceItKnowsHowShortTheTasksAre) {
  join(kA, 2);
  submit(100'000'000);
  settle();
  EXPECT_EQ(granted(kA), 4);
  finish(kA, sent<Grant>(kA).at(0).lease, 0, 1ms);
  settle();
  EXPECT_EQ(granted(kA), 2 * (Ledger::kLeaseAhead / 1ms));
}

TEST_F(ServerTest, RestsBetweenCommitsUnlessSomeoneWaits) {
  join(kA, 1);
  submit(10);
  step();
  server.committed(now += 1ms);
  step();
  finish(kA, sent<Grant>(kA).at(0).lease);
  const Server::Actions actions = server.step(now);
  EXPECT_FALSE(actions.commit);
  EXPECT_EQ(actions.wake, now + 50ms);
  server.next_commit(true);
  EXPECT_TRUE(step());
}

TEST_F(ServerTest, GivesANodeNoMoreThanItsMemoryAndNothingOfAnotherOwner) {
  join(kA, 8);
  server.join(kB, {{"node", "someone else", 8, 1000}});
  submit(100, {}, {1, 400});
  settle();
  EXPECT_EQ(sent<Grant>(kA).at(0).lease.range.size(), 2);
  EXPECT_EQ(granted(kB), 0);
}

TEST_F(ServerTest, RecallsAReserveWhenASlotIsIdleElsewhere) {
  join(kA, 1);
  submit(2);
  settle();
  const Claim reserve = sent<Grant>(kA).at(1).lease;
  join(kB, 1);
  settle();
  EXPECT_EQ(sent<Recall>(kA).at(0).count, 1);
  server.report(kA, {.serial = 1, .job = kJob, .released = {reserve}}, now);
  settle();
  const Grant passed = sent<Grant>(kB).at(0);
  EXPECT_EQ(passed.lease.range, reserve.range);
  EXPECT_GT(passed.lease.epoch, reserve.epoch);
  EXPECT_EQ(passed.attempt, 1);
}

TEST_F(ServerTest, WaitsOutTheGraceBeforeReissuingAndThenFencesTheOldHolder) {
  join(kA, 1);
  submit(1);
  settle();
  const Claim lease = sent<Grant>(kA).at(0).lease;
  server.leave(kA, now);
  join(kB, 1);
  settle();
  EXPECT_EQ(granted(kB), 0);
  now += kGrace;
  settle();
  EXPECT_EQ(sent<Grant>(kB).at(0).attempt, 2);
  ASSERT_EQ(results.size(), 1);
  EXPECT_EQ(results[0].outcome, Outcome::Lost);

  join(NodeId{3}, 1, {lease});
  finish(NodeId{3}, lease);
  settle();
  EXPECT_EQ(sent<Halt>(NodeId{3}).at(0).tasks, lease);
  EXPECT_EQ(results.size(), 1);
}

TEST_F(ServerTest, ARestartedServerLetsAWorkerKeepWhatItClaims) {
  const Claim lease{kJob, {1, 2}, Epoch{5}};
  Backlog backlog{sample_spec(), 1, Epoch{5}, {}, {lease}};
  backlog.tasks.put(lease.range);
  server.restore(kJob, backlog, now);
  EXPECT_EQ(server.find(kJob)->admit(kAllTasks), 1);
  server.find(kJob)->close(false);
  join(kA, 1, {lease});
  finish(kA, lease);
  settle();
  ASSERT_EQ(results.size(), 1);
  EXPECT_EQ(results[0].state, TaskState::Succeeded);
  EXPECT_EQ(results[0].attempt, 1);
}

TEST_F(ServerTest, FailsALostTaskIfItMayNotRunAgain) {
  join(kA, 1);
  submit(1, {.retries = 3, .no_rerun = true});
  settle();
  server.leave(kA, now);
  now += kGrace;
  settle();
  EXPECT_EQ(results.at(0).state, TaskState::Failed);
  EXPECT_TRUE(last.ended);
}

TEST_F(ServerTest, RetriesAFailureAndCountsOnlyTheLastTowardsMaxFails) {
  join(kA, 1);
  submit(1, {.retries = 1, .max_fails = 1});
  settle();
  EXPECT_FALSE(sent<Grant>(kA).at(0).last_try);
  finish(kA, sent<Grant>(kA).at(0).lease, 1);
  settle();
  EXPECT_EQ(last.stop, Stop::None);
  EXPECT_TRUE(sent<Grant>(kA).at(0).last_try);
  finish(kA, sent<Grant>(kA).at(0).lease, 1);
  settle();
  EXPECT_EQ(last.stop, Stop::MaxFails);
  EXPECT_FALSE(sent<Halt>(kA).at(0).kill);
  EXPECT_EQ(results.at(0).state, TaskState::Waiting);
  EXPECT_EQ(results.at(1).state, TaskState::Failed);
}

TEST_F(ServerTest, WithholdsAGrantThatACancelOvertook) {
  join(kA, 1);
  submit(1);
  step();
  server.cancel(kJob, 1);
  server.committed(now);
  settle();
  EXPECT_EQ(granted(kA), 0);
  EXPECT_EQ(results.at(0).state, TaskState::Cancelled);
  EXPECT_EQ(results.at(0).attempt, 0);
}

TEST_F(ServerTest, LeasesNothingWhileThrottled) {
  join(kA, 1);
  submit(5);
  server.throttle(kJob, true);
  settle();
  EXPECT_EQ(granted(kA), 0);
  server.throttle(kJob, false);
  settle();
  EXPECT_EQ(granted(kA), 2);
}

}  // namespace
}  // namespace posse::core
