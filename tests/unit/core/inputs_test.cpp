#include "core/inputs.hpp"

#include <gtest/gtest.h>

namespace posse::core {
namespace {

using namespace std::string_literals;
using Rows = std::vector<std::vector<std::string>>;

Rows rows_of(const Inputs& inputs) {
  Rows rows;
  for (RowCursor cursor(inputs); !cursor.done();) {
    const auto row = cursor.next();
    rows.emplace_back(row.begin(), row.end());
  }
  return rows;
}

Inputs listed(const Rows& rows) {
  Inputs inputs{.columns = static_cast<std::uint32_t>(rows[0].size())};
  for (const auto& row : rows) inputs.append(std::vector<std::string_view>(row.begin(), row.end()));
  return inputs;
}

TEST(Inputs, ListedRowsReadBackExactly) {
  const Rows rows = {{"a", ""}, {"", ""}, {"\n\xFF", "-x y"}};
  EXPECT_EQ(rows_of(listed(rows)), rows);
}

TEST(Inputs, RowsOfNoColumnsAreStillCounted) { EXPECT_EQ(rows_of({.count = 2}), Rows(2)); }

TEST(Inputs, NumbersArePaddedAfterTheirSignAndNeverCut) {
  EXPECT_EQ(rows_of({3, 1, "", -5, 505, 3}), (Rows{{"-05"}, {"500"}, {"1005"}}));
}

TEST(Inputs, NumbersMaySpanTheWholeRange) {
  EXPECT_EQ(rows_of({3, 1, "", -INT64_MAX, INT64_MAX}).back()[0], "9223372036854775807");
}

TEST(Inputs, EverySliceIsValidAndHoldsItsRows) {
  for (const Inputs& inputs :
       {listed({{"a", ""}, {"", ""}, {"b", "c"}}), Inputs{3, 1, "", 8, 2, 2}, Inputs{3}}) {
    const Rows rows = rows_of(inputs);
    for (int first = 0; first <= 3; ++first) {
      for (int last = first; last <= 3; ++last) {
        const Inputs slice = inputs.slice(first, last - first);
        EXPECT_TRUE(slice.valid());
        EXPECT_EQ(rows_of(slice), Rows(rows.begin() + first, rows.begin() + last));
      }
    }
  }
}

TEST(Inputs, FieldsThatDisagreeAreInvalid) {
  EXPECT_TRUE((Inputs{1, 2, "a\0b\0"s}.valid()));
  EXPECT_FALSE((Inputs{2, 2, "a\0b\0"s}.valid()));
  EXPECT_FALSE((Inputs{1, 2, "a\0b\0c\0"s}.valid()));
  EXPECT_FALSE((Inputs{1, 1, "a\0b"s}.valid()));
  EXPECT_FALSE((Inputs{1, 1, ""}.valid()));
  EXPECT_FALSE((Inputs{1, 0, "a\0"s}.valid()));
  EXPECT_FALSE((Inputs{1, 2, "", 1, 1}.valid()));
  EXPECT_FALSE((Inputs{1, 1, "a\0"s, 1, 1}.valid()));
}

}  // namespace
}  // namespace posse::core
