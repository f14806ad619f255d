#include "core/command.hpp"

#include <gtest/gtest.h>

#include <array>
#include <limits>

namespace posse::core {
namespace {

using Modifier = Piece::Modifier;

Piece input(Modifier modifier = Modifier::None, std::uint32_t column = 0) {
  return {.kind = Piece::Kind::Input, .modifier = modifier, .column = column};
}

std::string expanded(const Piece& piece, std::string_view value) {
  std::string out;
  expand(piece, {.inputs = {&value, 1}}, out);
  return out;
}

std::string refusal_of(const Piece& piece, std::string_view value) {
  return refusal({.integers = {piece}}, {.inputs = {&value, 1}});
}

TEST(Expand, AppendsEachPieceOfAWordInOrder) {
  const std::array<std::string_view, 2> inputs{"a", "b"};
  const Word word{{.text = "<"},
                  input(Modifier::None, 1),
                  {.kind = Piece::Kind::TaskNumber},
                  input(),
                  {.kind = Piece::Kind::SlotNumber}};
  std::string out = "kept";
  expand(word, {inputs, std::numeric_limits<std::uint64_t>::max(), 3}, out);
  EXPECT_EQ(out, "kept<b18446744073709551615a3");
}

TEST(Expand, ModifiersTakePathsApart) {
  const std::vector<std::array<std::string_view, 5>> rows{
      // {}, {.}, {/}, {//}, {/.}
      {"a/b.tar.gz", "a/b.tar", "b.tar.gz", "a", "b.tar"},
      {"a.b/c", "a.b/c", "c", "a.b", "c"},
      {"dir/", "dir/", "", ".", ""},
      {"/", "/", "", "/", ""},
      {"//a", "//a", "a", "/", "a"},
      {"a//b", "a//b", "b", "a", "b"},
      {".bashrc", "", ".bashrc", ".", ""},
      {"", "", "", ".", ""},
      {"a\nb/c\n.d", "a\nb/c\n", "c\n.d", "a\nb", "c\n"},
  };
  for (const auto& row : rows) {
    EXPECT_EQ(expanded(input(Modifier::NoExtension), row[0]), row[1]);
    EXPECT_EQ(expanded(input(Modifier::Name), row[0]), row[2]);
    EXPECT_EQ(expanded(input(Modifier::Folder), row[0]), row[3]);
    EXPECT_EQ(expanded(input(Modifier::NameNoExtension), row[0]), row[4]);
  }
}

TEST(Expand, AColumnThatTheTaskLacksIsEmpty) {
  EXPECT_EQ(expanded(input(Modifier::Folder, 1), "a/b"), "");
}

TEST(Refusal, OnlyPlainIntegersEnterArithmetic) {
  for (const char* value : {"0", "42", "-7", "+7", "007"})
    EXPECT_EQ(refusal_of(input(), value), "");
  for (const char* value : {"", "-", "1.5", "1 ", "1\n", "x", "1+1", "--1", "a[$(true)]"}) {
    EXPECT_NE(refusal_of(input(), value), "") << value;
  }
}

TEST(Refusal, JudgesTheValueAfterItsModifier) {
  EXPECT_EQ(refusal_of(input(Modifier::NameNoExtension), "runs/12.txt"), "");
}

TEST(Refusal, ShowsAShortPrintableExcerpt) {
  const std::string message = refusal_of(input(), "\x1b" + std::string(1000, 'x'));
  EXPECT_NE(message.find("'?xxx"), std::string::npos);
  EXPECT_LT(message.size(), 200U);
}

}  // namespace
}  // namespace posse::core
