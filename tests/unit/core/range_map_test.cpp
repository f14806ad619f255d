#include "core/range_map.hpp"

#include <gtest/gtest.h>

#include <random>

namespace posse::core {
namespace {

std::map<TaskId, int> spread(const std::vector<RangeMap<int>::Entry>& entries) {
  std::map<TaskId, int> tasks;
  for (const auto& [range, value] : entries) {
    for (TaskId task = range.begin; task < range.end; ++task) tasks[task] = value;
  }
  return tasks;
}

TEST(RangeMap, AgreesWithAMapOfSingleTasksAndKeepsRunsMerged) {
  std::mt19937 random(1);
  RangeMap<int> ranges;
  std::map<TaskId, int> model;
  for (int step = 0; step < 5000; ++step) {
    const TaskId begin = 1 + random() % 60;
    const Range range{begin, begin + random() % 12};
    const int value = static_cast<int>(random() % 3);
    if (random() % 2 == 0) {
      ranges.put(range, value);
      for (TaskId task = range.begin; task < range.end; ++task) model[task] = value;
    } else {
      std::map<TaskId, int> expected;
      std::erase_if(model, [&](const auto& item) {
        return range.contains(item.first) && item.second != value && expected.insert(item).second;
      });
      ASSERT_EQ(spread(ranges.take_if(range, [&](int held) { return held != value; })), expected);
    }
    const auto entries = ranges.find();
    ASSERT_EQ(spread(entries), model);
    ASSERT_EQ(ranges.size(), model.size());
    for (std::size_t i = 1; i < entries.size(); ++i) {
      ASSERT_TRUE(entries[i - 1].range.end < entries[i].range.begin ||
                  entries[i - 1].value != entries[i].value);
    }
  }
}

}  // namespace
}  // namespace posse::core
