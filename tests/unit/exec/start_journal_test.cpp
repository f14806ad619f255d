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
    for (std::uint32_t cells = 1; cells <= 4; ++cells) journal.grow_to(cells);
    journal.write(0, {kJob, {8, 13}, Epoch{2}});
    journal.write(3, {kJob, {15, 18}, Epoch{1}});
  }

  TempFolder folder;
  StartJournal journal{folder.path() + "/starts"};
  std::vector<Claim> leases{{kJob, {10, 100}, Epoch{2}}};
};

TEST_F(StartJournalTest, NarrowsLeasesToWhatStartedUnderThem) {
  EXPECT_EQ(journal.narrow(leases), (std::vector<Claim>{{kJob, {10, 13}, Epoch{2}}}));
}

TEST_F(StartJournalTest, IsNotBelievedAfterAnotherBoot) {
  journal.file().write_at(0, "z");
  EXPECT_EQ(journal.narrow(leases), leases);
}

TEST_F(StartJournalTest, IsNotBelievedWhenCutShort) {
  journal.file().resize(journal.file().size() - 1);
  EXPECT_EQ(journal.narrow(leases), leases);
}

}  // namespace
}  // namespace posse::exec
