#include <sys/stat.h>

#include <thread>

#include "formats/input_fixtures.hpp"

namespace posse::formats::test {
namespace {

using namespace std::string_literals;

Outcome read_lines(std::string_view text, bool null_separated = false) {
  return read_all({lines(TempFile(text).path())}, null_separated);
}

class StandardInput {
 public:
  explicit StandardInput(int fd) : saved_(::dup(STDIN_FILENO)) { ::dup2(fd, STDIN_FILENO); }
  ~StandardInput() { ::dup2(saved_.get(), STDIN_FILENO); }

 private:
  Fd saved_;
};

TEST(Product, NoSourcesGiveOneRowOfNoColumns) { EXPECT_EQ(read_all({}).rows, Rows{Row{}}); }

TEST(Product, LastSourceVariesFastest) {
  EXPECT_EQ(read_all({list({"a", "b"}), array("1-2")}).rows,
            (Rows{{"a", "1"}, {"a", "2"}, {"b", "1"}, {"b", "2"}}));
}

TEST(Product, LinkedSourceAdvancesWithTheOneBefore) {
  EXPECT_EQ(read_all({list({"a", "b"}), array("1,2"), linked(list({"x", "y"}))}).rows,
            (Rows{{"a", "1", "x"}, {"a", "2", "y"}, {"b", "1", "x"}, {"b", "2", "y"}}));
}

TEST(Product, UnequalLinkedSourcesAreRefusedWithBothLengths) {
  const Pipe pipe("1\n2\n3\n");
  const std::string message =
      refusal_before_any_row({lines(pipe.path()), linked(list({"a", "b"}))});
  EXPECT_TRUE(mentions(message, "has 2"));
  EXPECT_TRUE(mentions(message, pipe.path() + " has 3"));
}

TEST(Product, LinkedPipeIsCountedBeforeTheFirstRow) {
  const Pipe pipe("1\n2\n");
  InputReader reader({list({"a", "b"}), linked(lines(pipe.path()))}, {});
  EXPECT_EQ(reader.size(), 2);
  EXPECT_EQ(remaining_rows(reader), (Rows{{"a", "1"}, {"b", "2"}}));
}

TEST(Product, EmptySourceGivesNoRowsWithoutWaitingForAPipe) {
  const Pipe silent;
  const Pipe empty("");
  EXPECT_EQ(read_all({lines(silent.path()), list({})}).rows, Rows{});
  EXPECT_EQ(read_all({array("1-100000000000"), lines(empty.path())}).rows, Rows{});
}

TEST(Product, SizeIsLimitedTo2To48) {
  EXPECT_EQ(InputReader({array("1-16777216"), array("1-16777216")}, {}).size(), 1ULL << 48);
  EXPECT_TRUE(mentions(refusal_before_any_row({array("1-16777216"), array("0-16777216")}), "2^48"));
  EXPECT_TRUE(
      mentions(refusal_before_any_row({array("1-4294967296"), array("1-4294967296")}), "2^48"));
}

TEST(Product, LargeInnerFileIsReadAgainInSmallBatches) {
  const TempFile file(many_lines("\r\n"));
  InputReader reader({list({"a", "b"}), lines(file.path())}, {});
  EXPECT_EQ(reader.size(), 2 * kManyLines);
  Rows rows;
  while (const auto batch = reader.next()) {
    EXPECT_LT(batch->values.size(), 65 << 10);
    append_rows(*batch, rows);
  }
  ASSERT_EQ(rows.size(), 2 * kManyLines);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    ASSERT_EQ(rows[i][1], "line-" + std::to_string(i % kManyLines + 1));
  }
}

TEST(List, ValueThatNoArgumentCanHoldIsRefused) {
  EXPECT_TRUE(mentions(refusal_before_any_row({list({"a", std::string(131001, 'x')})}), "value 2"));
}

TEST(Array, TakesStepsListsAndPadding) {
  EXPECT_EQ(read_all({array("7")}).rows, Rows{{"7"}});
  EXPECT_EQ(read_all({array("0-10:5")}).rows, (Rows{{"0"}, {"5"}, {"10"}}));
  EXPECT_EQ(read_all({array("3, 1,10-13:2")}).rows, (Rows{{"3"}, {"1"}, {"10"}, {"12"}}));
  EXPECT_EQ(read_all({array("009-100:90")}).rows, (Rows{{"009"}, {"099"}}));
  EXPECT_EQ(read_all({array("9223372036854775807")}).rows, Rows{{"9223372036854775807"}});
}

TEST(Array, StandingAloneComesWholeWithoutValues) {
  InputReader reader({array("1-100000000")}, {});
  EXPECT_EQ(reader.next(), (core::Inputs{100'000'000, 1, "", 1, 1}));
  EXPECT_EQ(reader.next(), std::nullopt);
}

TEST(Array, BadRangeSaysWhatIsWrong) {
  const auto why = [](const char* range) { return refusal_before_any_row({array(range)}); };
  EXPECT_TRUE(mentions(why("10-1"), "backwards; write 1-10"));
  EXPECT_TRUE(mentions(why("1-10:0"), "step of 0"));
  EXPECT_TRUE(mentions(why("1-10%2"), "-j"));
  EXPECT_TRUE(mentions(why("1-99999999999999999999"), "too large"));
  EXPECT_TRUE(mentions(why("0-9223372036854775807"), "2^48"));
  for (const char* junk : {"", "a", "1-", "-3", "1..5", "1,,2", "7:2", "1-5:", "1e3", "1 2"}) {
    EXPECT_TRUE(mentions(why(junk), "expected whole numbers")) << junk;
  }
}

TEST(Lines, LoseOnlyTheirEndingAndALeadingMark) {
  const Outcome outcome = read_lines("\xEF\xBB\xBF a\r\n'b'\\\xFF\nc\rd\r\r\n\xEF\xBB\xBFlast");
  EXPECT_EQ(outcome.rows, (Rows{{" a"}, {"'b'\\\xFF"}, {"c\rd\r"}, {"\xEF\xBB\xBFlast"}}));
  EXPECT_EQ(outcome.notices, "");
  EXPECT_EQ(read_lines("\xEF\xBB").rows, Rows{{"\xEF\xBB"}});
  EXPECT_EQ(read_lines("\xEF\xBB\xBF").rows, Rows{});
}

TEST(Lines, BlankLinesAreEmptyInputsWithOneNotice) {
  const Outcome outcome = read_lines("a\n\nb\n\r\n");
  EXPECT_EQ(outcome.rows, (Rows{{"a"}, {""}, {"b"}, {""}}));
  EXPECT_TRUE(mentions(outcome.notices, "line 2: a blank line"));
  EXPECT_EQ(outcome.notices.find('\n'), outcome.notices.size() - 1);
}

TEST(Lines, LikelyMistakesAreKeptButMentioned) {
  EXPECT_TRUE(mentions(read_lines("a\nb \n").notices, "line 2: the space"));
  EXPECT_TRUE(mentions(read_lines("a\rb\r").notices, "lone CR"));
  EXPECT_TRUE(mentions(read_lines("a\nb\n", true).notices, "drop -0"));
}

TEST(Lines, Utf16IsDecodedByItsMark) {
  const Rows expected = {{"café"}, {"😀"}};
  EXPECT_EQ(read_lines(utf16(u"café\r\n😀\r\n")).rows, expected);
  EXPECT_EQ(read_lines(utf16(u"café\n😀", true)).rows, expected);
  for (const std::string& broken : {utf16(u"a\n\xD800x\n"), utf16(u"a\n") + "b"}) {
    EXPECT_TRUE(
        mentions(refusal([&] { read_lines(broken); }), "line 2: the text starts as UTF-16"));
  }
}

TEST(Lines, NullSeparatedValuesAreExact) {
  EXPECT_EQ(read_lines("\xEF\xBB\xBFx\r\0\0y\nz\r\n"s, true).rows,
            (Rows{{"\xEF\xBB\xBFx\r"}, {""}, {"y\nz\r\n"}}));
}

TEST(Lines, NulIsRefusedWithItsLineAndTheOptionThatReadsIt) {
  const TempFile file("a\nb\0c\n"s);
  const std::string message = refusal_before_any_row({lines(file.path())});
  EXPECT_TRUE(mentions(message, file.path() + ", line 2"));
  EXPECT_TRUE(mentions(message, "-0"));
}

TEST(Lines, ValueMayFillAnArgumentButNoMore) {
  const std::string longest(131000, 'x');
  EXPECT_EQ(read_lines(longest + "\r\n").rows, Rows{{longest}});
  EXPECT_TRUE(mentions(refusal([&] { read_lines("a\n" + longest + "x\n"); }), "line 2: longer"));
}

TEST(Files, MissingFileOrFolderIsRefusedBeforeAPipeIsWaitedFor) {
  const Pipe silent;
  EXPECT_TRUE(mentions(refusal_before_any_row({table(silent.path()), lines("/no/such/list")}),
                       "/no/such/list: No such file"));
  EXPECT_TRUE(mentions(refusal_before_any_row({lines("/")}), "is a folder"));
}

TEST(Files, RedirectedStandardInputIsReadFromItsOffsetAndConsumed) {
  const TempFile file("skip\na\nb\n");
  const File opened(file.path(), O_RDONLY);
  ::lseek(opened.fd(), 5, SEEK_SET);
  const StandardInput redirected(opened.fd());
  InputReader reader({lines("-")}, {});
  EXPECT_EQ(reader.size(), 2);
  EXPECT_EQ(remaining_rows(reader), (Rows{{"a"}, {"b"}}));
  EXPECT_EQ(::lseek(opened.fd(), 0, SEEK_CUR), 9);
}

TEST(Files, StandardInputMayBeNamedOnlyOnce) {
  const Pipe pipe("a\n");
  const StandardInput redirected(pipe.fd());
  EXPECT_TRUE(mentions(refusal_before_any_row({lines("-"), table("-")}), "twice"));
  EXPECT_TRUE(mentions(refusal_before_any_row({lines("-"), lines(pipe.path())}), "twice"));
}

TEST(Files, AppendingOrRemovingChangesNothing) {
  const std::string text = many_lines("\n");
  const TempFile file(text);
  InputReader reader({lines(file.path())}, {});
  File(file.path(), O_WRONLY).write_at(text.size(), "more\n");
  ::unlink(file.path().c_str());
  EXPECT_EQ(remaining_rows(reader).size(), kManyLines);
}

TEST(Files, TruncatingOrRewritingIsAnError) {
  for (const bool truncate : {true, false}) {
    const TempFile file(many_lines("\n"));
    InputReader reader({lines(file.path())}, {});
    const File task(file.path(), O_WRONLY);
    if (truncate) task.resize(300'000);
    if (!truncate) task.write_at(300'000, "X");
    EXPECT_TRUE(mentions(refusal([&] { remaining_rows(reader); }), "cut short or rewritten"));
  }
}

TEST(Pipes, RowsComeAsSoonAsTheyAreComplete) {
  Pipe pipe;
  InputReader reader({lines(pipe.path())}, {});
  pipe.write("\n");
  EXPECT_EQ(next_rows(reader), Rows{{""}});
  pipe.write("a\nb\r");
  EXPECT_EQ(next_rows(reader), Rows{{"a"}});
  EXPECT_EQ(reader.size(), std::nullopt);
  pipe.write("\nc");
  pipe.close();
  EXPECT_EQ(remaining_rows(reader), (Rows{{"b"}, {"c"}}));
  EXPECT_EQ(reader.size(), 4);
}

TEST(Pipes, InnerPipeStreamsOnceAndIsReplayedAfter) {
  Pipe pipe;
  InputReader reader({list({"a", "b"}), lines(pipe.path())}, {});
  pipe.write("1\n");
  EXPECT_EQ(next_rows(reader), (Rows{{"a", "1"}}));
  pipe.write("2");
  pipe.close();
  EXPECT_EQ(remaining_rows(reader), (Rows{{"a", "2"}, {"b", "1"}, {"b", "2"}}));
}

TEST(Pipes, GoodRowsComeBeforeTheErrorOfABadOne) {
  const Pipe pipe("a\nb\nc\0d\n"s);
  InputReader reader({lines(pipe.path())}, {});
  EXPECT_EQ(next_rows(reader), (Rows{{"a"}, {"b"}}));
  EXPECT_TRUE(mentions(refusal([&] { reader.next(); }), "line 3"));
}

TEST(Pipes, OverlongLineIsRefusedWithoutWaitingForItsEnd) {
  const Pipe pipe;
  InputReader reader({lines(pipe.path())}, {});
  const std::jthread writer([&] { pipe.write(std::string(140'000, 'x')); });
  EXPECT_TRUE(mentions(refusal([&] { reader.next(); }), "line 1: longer"));
}

TEST(Pipes, StopEndsTheProductAndDropsAnUnfinishedLine) {
  const Pipe pipe;
  const Pipe stop;
  InputReader reader({list({"a", "b"}), lines(pipe.path())}, {.stop_fd = stop.fd()});
  pipe.write("1\nhalf");
  EXPECT_EQ(next_rows(reader), (Rows{{"a", "1"}}));
  stop.write("!");
  EXPECT_EQ(reader.next(), std::nullopt);
}

TEST(Pipes, StopWhileCountingALinkedPipeIsNotALengthError) {
  const Pipe pipe;
  const Pipe stop("!");
  InputReader reader({list({"a"}), linked(lines(pipe.path()))}, {.stop_fd = stop.fd()});
  EXPECT_EQ(reader.next(), std::nullopt);
}

TEST(Pipes, NamedPipeMayGetItsWriterLater) {
  const TempFile name("");
  ::unlink(name.path().c_str());
  ASSERT_EQ(::mkfifo(name.path().c_str(), 0600), 0);
  InputReader reader({lines(name.path())}, {});
  const std::jthread writer(
      [&] { EXPECT_EQ(::write(File(name.path(), O_WRONLY).fd(), "a\n", 2), 2); });
  EXPECT_EQ(remaining_rows(reader), Rows{{"a"}});
}

}  // namespace
}  // namespace posse::formats::test
