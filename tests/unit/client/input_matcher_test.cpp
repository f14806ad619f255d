#include "client/input_matcher.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "samples.hpp"

namespace posse::client {
namespace {

using core::Inputs;
using core::Range;
using core::TaskId;

/// A matcher over these chunks, served one per page.
InputMatcher matcher_of(const std::vector<Inputs>& stored) {
  std::vector<wire::Chunk> chunks;
  TaskId next = 1;
  for (const Inputs& inputs : stored)
    chunks.push_back({std::exchange(next, next + inputs.count), inputs});
  const auto source = [chunks](const wire::GetTasks& request) {
    const auto chunk = std::ranges::find(chunks, request.range.begin, &wire::Chunk::first);
    return wire::Page{.range = chunk->range(), .inputs = {*chunk}};
  };
  return {source, kJob, next - 1};
}

std::vector<std::string> values_of(const std::vector<Inputs>& chunks) {
  std::vector<std::string> values;
  for (const Inputs& inputs : chunks) {
    for (core::RowCursor rows(inputs); !rows.done();) values.emplace_back(rows.next()[0]);
  }
  return values;
}

TEST(InputMatcher, AnExtendedArrayIsMatchedWithoutWalkingIt) {
  InputMatcher matcher = matcher_of({numbers(std::uint64_t{1} << 40)});
  Inputs inputs = numbers((std::uint64_t{1} << 40) + 5);
  EXPECT_EQ(matcher.match(inputs).at(0).known, (Range{1, (std::uint64_t{1} << 40) + 1}));
  EXPECT_EQ(matcher.match(inputs).at(0).fresh, numbers(5, (std::int64_t{1} << 40) + 1));
  EXPECT_EQ(inputs.count, 0);
}

TEST(InputMatcher, MatchesAsManyOfEachValueAsBothSidesHave) {
  std::mt19937 random(1);
  const auto some_chunks = [&] {
    std::vector<Inputs> chunks(1 + random() % 3);
    for (Inputs& chunk : chunks) {
      chunk = numbers(random() % 20 == 0 ? 4100 : 1 + random() % 6, random() % 3, 1 + random() % 2);
      if (random() % 2 == 0) continue;
      chunk = {.columns = 1};
      for (auto rows = 1 + random() % 6; rows > 0; --rows) {
        const std::string value = std::to_string(random() % 6);
        chunk.append(std::array{std::string_view(value)});
      }
    }
    return chunks;
  };
  for (int round = 0; round < 200; ++round) {
    const std::vector<Inputs> stored = some_chunks();
    const std::vector<Inputs> given = some_chunks();
    const std::vector<std::string> old_values = values_of(stored);
    std::map<TaskId, std::string> unmatched;
    for (const std::string& value : old_values) unmatched[unmatched.size() + 1] = value;

    InputMatcher matcher = matcher_of(stored);
    std::vector<std::string> in_order;
    std::set<std::string> fresh;
    for (Inputs inputs : given) {
      while (inputs.count > 0) {
        for (const InputMatcher::Step& step : matcher.match(inputs)) {
          for (TaskId task = step.known.begin; task < step.known.end; ++task) {
            ASSERT_EQ(unmatched.erase(task), 1) << "a task was matched twice";
            in_order.push_back(old_values[task - 1]);
          }
          for (const std::string& value : values_of({step.fresh})) {
            in_order.push_back(*fresh.insert(value).first);
          }
        }
      }
    }
    ASSERT_EQ(in_order, values_of(given));
    for (const auto& [task, value] : unmatched) ASSERT_FALSE(fresh.contains(value)) << value;
  }
}

}  // namespace
}  // namespace posse::client
