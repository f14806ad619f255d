#include "core/worker.hpp"

#include <gtest/gtest.h>

#include "samples.hpp"

namespace posse::core {
namespace {

class WorkerTest : public testing::Test {
 protected:
  void grant(Range range, Limits limits = {}, Needs needs = {}) {
    worker.obey(JobBegan{kJob, sample_spec(limits, needs)});
    worker.obey(Grant{{kJob, range, Epoch{++epoch}},
                      1,
                      true,
                      numbers(range.size(), static_cast<std::int64_t>(range.begin))});
  }
  void finish(std::uint32_t slot, TaskId task, int code = 0) {
    worker.hear(slot, {{{.task = task, .code = code, .elapsed = kShiftLength / 25}}, task + 1});
  }
  /// Has slot 0 on a shift of tasks 3 to 27, and slot 1 on task 2.
  void begin_long_shift() {
    grant({1, 1001});
    worker.step();
    finish(0, 1);
    const Worker::Shift shift = worker.step().shifts.at(0);
    ASSERT_EQ(shift.tasks.lease.range, (Range{3, 28}));
    ASSERT_EQ(shift.tasks.inputs, numbers(25, 3));
  }

  Worker worker{{"node", "me", 2, 1000}};
  std::uint64_t epoch = 0;
};

TEST_F(WorkerTest, StartsOneTaskPerSlotUntilItKnowsTheirLength) {
  grant({1, 101});
  const Worker::Actions actions = worker.step();
  ASSERT_EQ(actions.shifts.size(), 2);
  EXPECT_EQ(actions.shifts[1].tasks.lease.range, Range::only(2));
  EXPECT_EQ(actions.reports.at(0)->started.size(), 2);
}

TEST_F(WorkerTest, StartsNoMoreThanFitsItsMemory) {
  grant({1, 101}, {}, {1, 600});
  EXPECT_EQ(worker.step().shifts.size(), 1);
}

TEST_F(WorkerTest, WhatASlowTaskHeldUpGoesToTheNextFreeSlot) {
  begin_long_shift();
  worker.hear(0, {{}, 4});
  finish(1, 2);
  EXPECT_EQ(worker.step().shifts.at(0).tasks.lease.range.begin, 4);
}

TEST_F(WorkerTest, AnIdleSlotHasAShiftCutShort) {
  begin_long_shift();
  worker.obey(Recall{kJob, 1000});
  EXPECT_TRUE(worker.step().recesses.empty());
  finish(1, 2);
  EXPECT_TRUE(worker.step().recesses.at(0).kill.empty());
  worker.hear(0, {{}, 4});
  EXPECT_EQ(worker.step().shifts.at(0).slot, 1);
}

TEST_F(WorkerTest, AHaltTakesBackQueuedTasksAndEndsOnlyTheShiftsItTouches) {
  begin_long_shift();
  worker.obey(Halt{{kJob, {27, 30}, Epoch::Any}, true});
  const Worker::Actions actions = worker.step();
  ASSERT_EQ(actions.recesses.size(), 1);
  EXPECT_EQ(actions.recesses[0].kill, Range::only(27));
  EXPECT_EQ(actions.reports.at(0)->released.at(0).range, (Range{28, 30}));
  finish(0, 3);
  EXPECT_EQ(worker.step().reports.at(0)->released.at(0).range, (Range{4, 28}));
}

TEST_F(WorkerTest, ADeadSlotLosesWhatItStartedAndReleasesTheRest) {
  begin_long_shift();
  worker.lose(0, 5);
  const auto report = worker.step().reports.at(0);
  ASSERT_EQ(report->results.size(), 2);
  EXPECT_EQ(report->results[1].outcome, Outcome::Lost);
  EXPECT_EQ(report->released.at(0).range, (Range{5, 28}));
}

TEST_F(WorkerTest, StartsNothingAfterTheLastAllowedFailureUntilTheServerHasHeard) {
  grant({1, 101}, {.max_fails = 1});
  worker.step();
  finish(0, 1, 1);
  EXPECT_TRUE(worker.step().shifts.empty());
  worker.obey(Ack{worker.last_serial()});
  EXPECT_EQ(worker.step().shifts.size(), 1);
}

TEST_F(WorkerTest, SendsUnacknowledgedReportsAgainOnANewConnection) {
  grant({1, 2});
  worker.step();
  worker.obey(Ack{1});
  finish(0, 1);
  worker.step();
  EXPECT_EQ(worker.connect().claims, (std::vector<Claim>{{kJob, {1, 2}, Epoch{1}}}));
  const auto reports = worker.step().reports;
  ASSERT_EQ(reports.size(), 1);
  EXPECT_EQ(reports[0]->results.at(0).task, 1);
  worker.obey(Ack{2});
  EXPECT_TRUE(worker.connect().claims.empty());
}

TEST_F(WorkerTest, ANewAttemptWaitsUntilAStaleOneIsDead) {
  grant({1, 2});
  worker.step();
  worker.obey(Halt{{kJob, {1, 2}, Epoch{1}}, true});
  grant({1, 2});
  EXPECT_TRUE(worker.step().shifts.empty());
  finish(0, 1, 1);
  EXPECT_EQ(worker.step().shifts.size(), 1);
}

}  // namespace
}  // namespace posse::core
