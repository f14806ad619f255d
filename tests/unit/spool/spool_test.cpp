#include "spool/spool.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <random>

#include "base/error.hpp"
#include "spool/capture.hpp"
#include "temp_folder.hpp"

namespace posse::spool {
namespace {

std::string read_back(const std::string& folder, const core::Output& output) {
  Spool spool(folder);
  std::string bytes = output.bytes;
  for (const core::Extent& extent : output.extents) bytes += spool.read(extent);
  return bytes;
}

TEST(Spool, StreamsThatShareASegmentReadBackUnmixed) {
  const TempFolder folder;
  std::mt19937 random(1);
  for (const std::size_t most : {10, 3000, 200'000}) {
    std::array spools{Spool(folder.path()), Spool(folder.path())};
    std::array captures{Capture(spools[0], 1), Capture(spools[1], 1)};
    std::array<std::string, 2> written;
    for (int piece = 0; piece < 60; ++piece) {
      const std::size_t which = random() % 2;
      const std::string bytes(random() % most, static_cast<char>(piece));
      std::string_view rest = bytes;
      captures[which].add(rest);
      ASSERT_TRUE(rest.empty());
      written[which] += bytes;
    }
    for (const std::size_t which : {0, 1}) {
      const core::Output output = captures[which].finish();
      EXPECT_EQ(output.extents.empty(), written[which].size() <= Capture::kMaxInlineBytes);
      EXPECT_TRUE(read_back(folder.path(), output) == written[which]);
    }
  }
}

class PackedSpool : public testing::Test {
 protected:
  PackedSpool() { spool.absorb(std::array{&first, &second}); }

  TempFolder folder;
  Spool spool{folder.path()};
  core::Output first{std::string(10'000, 'a')};
  core::Output second{"bcd"};
};

TEST_F(PackedSpool, OutputAddedAfterAReadIsFound) {
  EXPECT_EQ(spool.read(second.extents.at(0)), "bcd");
  core::Output third{"efg"};
  spool.absorb(std::array{&third});
  EXPECT_TRUE(third.bytes.empty());
  EXPECT_EQ(spool.read(third.extents.at(0)), "efg");
}

TEST_F(PackedSpool, DiscardingOneOutputLeavesItsNeighbour) {
  spool.discard(first.extents);
  EXPECT_THROW(read_back(folder.path(), first), Error);
  EXPECT_EQ(read_back(folder.path(), second), "bcd");
}

TEST_F(PackedSpool, AChangedOrShortenedSegmentIsDamaged) {
  const File segment(folder.path() + "/output.0", O_WRONLY);
  segment.write_at(5000, "x");
  segment.resize(10'002);
  EXPECT_THROW(read_back(folder.path(), first), Error);
  EXPECT_THROW(read_back(folder.path(), second), Error);
}

}  // namespace
}  // namespace posse::spool
