#include "store/store.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>

#include "samples.hpp"
#include "store/files.hpp"
#include "store/lock.hpp"
#include "store/salvage.hpp"
#include "temp_folder.hpp"

namespace posse::store {
namespace {

using core::Range;
using core::TaskId;
using core::TaskState;
using Filter = wire::GetTasks::Filter;

class StoreTest : public testing::Test {
 protected:
  StoreTest() { apply({.submitted = sample_spec(), .inputs = {numbers(5000)}}); }

  void apply(core::JobChange change) {
    change.job = kJob;
    core::Commit commit{.changes = {std::move(change)}};
    store->commit(commit);
  }
  void finish(Range tasks, TaskState state = TaskState::Succeeded, const std::string& out = "") {
    core::JobChange change;
    for (TaskId task = tasks.begin; task < tasks.end; ++task) {
      change.results.push_back({.task = task, .attempt = 1, .state = state, .out = {out}});
    }
    apply(change);
  }
  static std::vector<TaskId> tasks_in(const wire::Page& page) {
    std::vector<TaskId> tasks;
    for (const wire::Record& record : page.records) tasks.push_back(record.result.task);
    return tasks;
  }
  void deliver(const wire::Page& page, std::uint64_t keep_bytes = UINT64_MAX) {
    std::vector<Range> tickets;
    for (const wire::Record& record : page.records) tickets.push_back(Range::only(record.ticket));
    store->mark_delivered(kJob, tickets, keep_bytes);
  }

  TempFolder folder;
  std::optional<Store> store{std::in_place, folder.path()};
};

TEST_F(StoreTest, AReopenedJobHasWhatDidNotSucceedWithItsAttempts) {
  finish({1, 2000});
  finish({2000, 2002}, TaskState::Failed);
  store.emplace(folder.path());
  const core::Backlog backlog = store->reopen(kJob, nullptr);
  const auto tasks = backlog.tasks.find();
  ASSERT_EQ(tasks.size(), 2);
  EXPECT_EQ(tasks[0].range, (Range{2000, 2002}));
  EXPECT_EQ(tasks[0].value.attempts, 1);
  EXPECT_EQ(tasks[1].range, (Range{2002, 5001}));
}

TEST_F(StoreTest, AFailureStandsUntilItsTaskIsRevived) {
  finish({2000, 2002}, TaskState::Failed);
  store->reopen(kJob, nullptr);
  core::JobChange change;
  change.revived.put({1, 2001});
  apply(change);
  const wire::Page page = store->tasks({kJob, {2000, 2002}});
  EXPECT_EQ(page.records.at(0).result.state, TaskState::Waiting);
  EXPECT_EQ(page.records.at(1).result.state, TaskState::Failed);
  EXPECT_EQ(page.tally.failed, 1);
  EXPECT_EQ(page.tally.left_out, 1);
  EXPECT_EQ(store->reopen_unsuccessful(kJob).front().range, Range::only(2001));
}

TEST_F(StoreTest, ASearchForFailuresSkipsBlocksWithoutAny) {
  finish({1, 4000});
  finish({4000, 4001}, TaskState::Failed);
  const wire::Page page = store->tasks({kJob, core::kAllTasks, Filter::Failed});
  EXPECT_EQ(page.range, (Range{3073, 4097}));
  EXPECT_TRUE(store->tasks({kJob, {4097, 5001}, Filter::Failed}).range.empty());
}

TEST_F(StoreTest, FollowingInOrderWaitsForTheFirstUnfinishedTask) {
  const wire::Follow request{.job = kJob, .ordered = true, .range = {1, 5001}};
  finish({2, 4}, TaskState::Succeeded, "x");
  EXPECT_TRUE(store->follow(request).range.empty());
  finish({1, 2}, TaskState::Failed, "x");
  const wire::Page page = store->follow(request);
  EXPECT_EQ(tasks_in(page), (std::vector<TaskId>{1, 2, 3}));
  EXPECT_FALSE(page.more);
}

TEST_F(StoreTest, DeliveredOutputIsNotOfferedAgain) {
  finish({9, 10}, TaskState::Succeeded, "x");
  deliver(store->follow({kJob}));
  finish({3, 4}, TaskState::Succeeded, "x");
  finish({4, 5}, TaskState::Waiting, "to be retried");
  store.emplace(folder.path());
  EXPECT_EQ(tasks_in(store->follow({kJob})), std::vector<TaskId>{3});
}

TEST_F(StoreTest, OnlyDeliveredOutputExpiresAndTheOldestFirst) {
  finish({1, 4}, TaskState::Succeeded, std::string(100, 'x'));
  deliver(store->follow({kJob}));
  finish({4, 5}, TaskState::Succeeded, "unseen");
  EXPECT_EQ(store->expire(kJob, 150), 100);
  std::vector<wire::Shown> shown;
  const wire::Page page = store->tasks({kJob, {1, 5}});
  for (const wire::Record& record : page.records) shown.push_back(record.shown);
  using enum wire::Shown;
  EXPECT_EQ(shown, (std::vector{Expired, Expired, Delivered, Unseen}));
  EXPECT_EQ(store->expire(kJob, 0), 0);
  EXPECT_EQ(spool::Spool(folder.path()).read(page.records[3].result.out.extents.at(0)), "unseen");
}

TEST_F(StoreTest, AGrantGetsItsInputsAcrossChunks) {
  apply({.inputs = {listed({"a", "b"}), listed({"c", "d"})}});
  const auto chunks = store->inputs({kJob, {5000, 5004}});
  ASSERT_EQ(chunks.size(), 3);
  EXPECT_EQ(chunks[0].inputs, numbers(1, 5000));
  EXPECT_EQ(chunks[2].first, 5003);
  EXPECT_EQ(chunks[2].inputs, listed({"c"}));
}

TEST_F(StoreTest, SalvageKeepsTheRowsOnBothSidesOfAZeroedPage) {
  for (TaskId task = 1; task <= 5000; task += 10) finish({task, task + 10});
  store.reset();
  const File file(database_path(folder.path()), O_RDWR);
  file.write_at(file.size() / 8192 * 4096, std::string(4096, '\0'));
  EXPECT_THROW(Store(folder.path()).verify(), Error);

  salvage(folder.path(), kJob, "a test");
  store.emplace(folder.path());
  store->verify();
  const wire::JobInfo info = store->info(kJob);
  EXPECT_NE(info.damage.find("a test"), std::string::npos);
  EXPECT_GT(info.tally.succeeded, 4500);
  EXPECT_EQ(store->reopen(kJob, nullptr).tasks.size(), 5000 - info.tally.succeeded);
}

TEST(Lock, HasOneHolderWhoNamesItsSocket) {
  const TempFolder folder;
  std::optional<Lock> first = Lock::try_acquire(folder.path());
  first.value().sign_in("/nowhere/socket");
  EXPECT_FALSE(Lock::try_acquire(folder.path(), true));
  EXPECT_EQ(Lock::holder(folder.path()).value().socket, "/nowhere/socket");
  first.reset();
  EXPECT_FALSE(Lock::holder(folder.path()));
  EXPECT_TRUE(Lock::try_acquire(folder.path()));
}

}  // namespace
}  // namespace posse::store
