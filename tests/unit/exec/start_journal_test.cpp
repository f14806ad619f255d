#include "exec/start_journal.hpp"

#include <gtest/gtest.h>

#include "samples.hpp"
#include "temp_folder.hpp"

namespace posse::exec {
namespace {

using core::Claim;
using core::Epoch;

class StartJournalTest : public testing::Test {
 protected:
  StartJournalTest() {
    journal.write(0, {kJob, {8, 13}, Epoch{2}});
    journal.write(3, {kJob, {15, 18}, Epoch{1}});
  }

  TempFolder folder;
  StartJournal journal{folder.path() + "/starts"};
  std::vector<Claim> leases{{kJob, {10, 100}, Epoch{2}}};
};

TEST_F(StartJournalTest, NarrowsLeasesToWhatStartedUnderThem) {
  journal.begin();
  EXPECT_EQ(journal.narrow(leases), (std::vector<Claim>{{kJob, {10, 13}, Epoch{2}}}));
}

TEST_F(StartJournalTest, IsNotBelievedAfterAnotherBoot) {
  journal.begin();
  journal.file().write_at(0, "z");
  EXPECT_EQ(journal.narrow(leases), leases);
}

}  // namespace
}  // namespace posse::exec
