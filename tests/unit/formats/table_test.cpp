#include "formats/input_fixtures.hpp"

namespace posse::formats::test {
namespace {

using namespace std::string_literals;

Outcome read_table(std::string_view text, const std::string& extension = ".csv") {
  return read_all({table(TempFile(text, extension).path())});
}

std::string why_refused(std::string_view text) {
  return refusal_before_any_row({table(TempFile(text).path())});
}

void expect_clean_table(const std::string& text, bool with_notes) {
  SCOPED_TRACE(text);
  const Pipe pipe(text);
  for (const Outcome& outcome : {read_table(text), read_all({table(pipe.path())})}) {
    EXPECT_EQ(outcome.columns, (Row{"name", "city"}));
    EXPECT_EQ(outcome.rows, (Rows{{"al", "Oslo"}, {"bo", "Rome"}}));
    EXPECT_TRUE(with_notes ? mentions(outcome.notices, "skipped as notes")
                           : ::testing::AssertionResult(outcome.notices.empty()));
  }
}

TEST(Table, ReadsTheSameHoweverItWasSaved) {
  for (const std::string& text : Row{
           "name,city\nal,Oslo\nbo,Rome",
           "\xEF\xBB\xBF\"name\",\"city\"\r\n\"al\",\"Oslo\"\r\nbo,Rome\r\n",
           "name;city\ral;Oslo\rbo;Rome\r",
           "name\tcity\nal\tOslo\r\nbo\tRome\n",
           "name|city\nal|Oslo\nbo|Rome\n",
           "sep=:\r\nname:city\r\nal:Oslo\r\nbo:Rome\r\n",
           "\"sep=;\";\nname;city\nal;Oslo\nbo;Rome\n",
           "\n,\nname,city\nal,Oslo\n\n  \n,\nbo,Rome\n,\n\n",
           "name,city,,\nal,Oslo,,\nbo,Rome,,,\n",
           " name , city \nal,Oslo\nbo,Rome\n",
           "name, city\nal, \"Oslo\"\nbo, Rome\n",
           "\"name\", \"city\"\n\"al\", \"Oslo\"\n\"bo\", \"Rome\"\n",
           "name,city\r\r\nal,Oslo\r\r\nbo,Rome\r\r\n",
           utf16(u"name\tcity\r\nal\tOslo\r\nbo\tRome\r\n"),
       }) {
    expect_clean_table(text, false);
  }
}

TEST(Table, NotesAboveTheHeaderAreSkippedWithANotice) {
  for (const char* notes :
       {"Staff list\n", "Staff\n\n", "Staff,\n", "Staff,\n,\n", "Staff list\nMade in May\n",
        "# Made by: Al, Bo\n# In May\n", "Staff; all of them\n", "\"Staff, all\nof them\",,\n"}) {
    expect_clean_table(notes + "name,city\nal,Oslo\nbo,Rome\n"s, true);
  }
  expect_clean_table("Staff, May\nname;city\nal;Oslo\nbo;Rome\n", true);
  EXPECT_EQ(read_table("Runs\nname,k\na,1\n").columns, (Row{"name", "k"}));
  EXPECT_EQ(read_table("By,Al,\nIn,May,\n,,\na,b,c\n1,2,3\n").columns, (Row{"a", "b", "c"}));
}

TEST(Table, CellsKeepTheirBytes) {
  EXPECT_EQ(read_table("a,b\n x ,\"y,\"\"\r\nz\"\n5\" disk,caf\xE9\t\n007,{\"k\":1}\n").rows,
            (Rows{{" x ", "y,\"\r\nz"}, {"5\" disk", "caf\xE9\t"}, {"007", "{\"k\":1}"}}));
}

TEST(Table, PunctuationInCellsDoesNotSwayTheSeparator) {
  EXPECT_EQ(read_table("id,tags\n1,a;b;c\n2,d;e;f\n").rows, (Rows{{"1", "a;b;c"}, {"2", "d;e;f"}}));
  EXPECT_EQ(read_table("mass, kg;id\n1;a\n2;b\n").columns, (Row{"mass, kg", "id"}));
  EXPECT_EQ(read_table("x,y\tid\n1,2\ta\n").columns, (Row{"x,y", "id"}));
}

TEST(Table, OneColumnIsATable) {
  EXPECT_EQ(read_table("name\nal\nb;o\ncy\n").rows, (Rows{{"al"}, {"b;o"}, {"cy"}}));
  EXPECT_EQ(read_table("name;;\nal;;\nbo;;\n").rows, (Rows{{"al"}, {"bo"}}));
  EXPECT_EQ(read_table("full name\nLee, Al\nWu, Bo\n", ".TSV").rows,
            (Rows{{"Lee, Al"}, {"Wu, Bo"}}));
}

TEST(Table, RowNamesOfADataFrameAreAnUnnamedFirstColumn) {
  const Outcome outcome = read_table(",x\n0,a\n1,b\n");
  EXPECT_EQ(outcome.columns, (Row{"", "x"}));
  EXPECT_EQ(outcome.rows, (Rows{{"0", "a"}, {"1", "b"}}));
}

TEST(Table, HeaderMayStartWithAHash) {
  EXPECT_EQ(read_table("##format=1\n#chrom\tpos\nX\t5\n").columns, (Row{"#chrom", "pos"}));
  EXPECT_EQ(read_table("#,name\n1,al\n").rows, (Rows{{"1", "al"}}));
}

TEST(Table, ACommentThatFitsTheRowsIsTheHeader) {
  expect_clean_table("# name,city\nal,Oslo\nbo,Rome\n", false);
  expect_clean_table("# name\tcity\nal\tOslo\nbo\tRome\n", false);
  expect_clean_table("# Staff\n# name,city\nal,Oslo\nbo,Rome\n", true);
  EXPECT_EQ(read_table("# x,y\n1,2\n").columns, (Row{"x", "y"}));
}

TEST(Table, ACommentAboveAnEvidentHeaderIsANote) {
  for (const char* note : {"# name,city\n", "## By Al, Bo\n", "# By Al, Bo\n\n"}) {
    expect_clean_table(note + "name,city\nal,Oslo\nbo,Rome\n"s, true);
  }
  EXPECT_EQ(read_table("# By Al, Bo\nname,k\na,1\n").columns, (Row{"name", "k"}));
}

TEST(Table, ACommentThatMayBeTheHeaderIsRefused) {
  for (const char* text : {"# sample id,organ\nS1,liver\nS2,heart\n", "# id,k\nS1,NA\nS2,3\n"}) {
    EXPECT_TRUE(mentions(why_refused(text), "line 1: cannot tell whether this is a note"));
  }
}

TEST(Table, AHeaderOneCellShortOfEveryRowLeavesOutRowNames) {
  const Outcome outcome = read_table("a\tb\nr1\t1\tx\nr2\t2\ty\n");
  EXPECT_EQ(outcome.columns, (Row{"", "a", "b"}));
  EXPECT_EQ(outcome.rows, (Rows{{"r1", "1", "x"}, {"r2", "2", "y"}}));
  EXPECT_TRUE(mentions(outcome.notices, "row names"));
  EXPECT_EQ(read_table("\"a\",\"b\"\n\"1\",2,3\n").columns, (Row{"", "a", "b"}));
  EXPECT_EQ(read_table("a,b\n1,2,\n3,4,\n").columns, (Row{"a", "b"}));
  EXPECT_TRUE(mentions(why_refused("By,Al\na,b,c\n1,2,3\n"), "line 2: 3 cells"));
  EXPECT_TRUE(mentions(why_refused("a,b\n" + many_lines(",1,2\n") + "1,2\n"), "2 cells, where"));
}

TEST(Table, NoRowsMeansNoTasks) {
  for (const char* text : {"a,b", "a,b\r\n", "a,b\n,\n"}) {
    EXPECT_EQ(read_table(text).columns, (Row{"a", "b"}));
    EXPECT_EQ(read_table(text).rows, Rows{});
  }
  EXPECT_EQ(read_table("").rows, Rows{});
  EXPECT_TRUE(mentions(read_table("\n").notices, "no header"));
}

TEST(Table, DoubtfulRowsRunButAreMentioned) {
  EXPECT_EQ(read_table("a,b\n1,2\n3\n").rows, (Rows{{"1", "2"}, {"3", ""}}));
  EXPECT_TRUE(mentions(read_table("a,b\n1,2\n3\n").notices, "line 3: only 1 of"));
  EXPECT_TRUE(mentions(read_table("a,b\nx,2\nTotal,2\n").notices, "line 3: this looks like"));
  EXPECT_TRUE(mentions(read_table("a,b\n,kg\nx,2\n").notices, "line 2: this looks like"));
  EXPECT_TRUE(mentions(read_table("a;b\nx;0,5\n").notices, "line 2: '0,5' keeps"));
  EXPECT_TRUE(mentions(read_table("1,2\n3,4\n").notices, "if it is data"));
  EXPECT_TRUE(mentions(read_table("Staff, May\n\na,b\n1,2\n").notices, "if it is a title"));
}

TEST(Table, AmbiguityIsRefusedWithTheWayOut) {
  EXPECT_TRUE(mentions(why_refused("a,b;c\n1,2;3\n"), "sep=, or sep=;"));
  EXPECT_EQ(read_table("sep=;\na,b;c\n1,2;3\n").columns, (Row{"a,b", "c"}));
  EXPECT_TRUE(mentions(why_refused("name\nLee, Al\nWu, Bo\n"), "line 1: cannot tell"));
  EXPECT_TRUE(mentions(why_refused("Staff list\n\nname\nal\n"), "line 1: cannot tell"));
  EXPECT_EQ(read_table("# Staff list\n\nname\nal\n").rows, Rows{{"al"}});
}

TEST(Table, MalformedTextIsRefusedWithItsLine) {
  EXPECT_TRUE(mentions(why_refused("a,b, a\n1,2,3\n"), "line 1: the header has two columns"));
  EXPECT_TRUE(mentions(why_refused("a,b\r\n\"1\r\n\",2\r\n\r\n3,4,5\r\n"), "line 5: 3 cells"));
  EXPECT_TRUE(mentions(why_refused("a,b\n1,2,3\n4,5\n"), "line 2: 3 cells"));
  EXPECT_TRUE(mentions(why_refused("x\n1,5\n2,5\n"), "line 2: 2 cells"));
  EXPECT_TRUE(mentions(why_refused("In,,Out\na,b,c\n1,2,3\n"), "line 2: column 2 has a value"));
  EXPECT_TRUE(mentions(why_refused("a,\"b\n1,2\n"), "line 1: a quote opens"));
  EXPECT_TRUE(mentions(why_refused("a,b\r1,2\r3,\"4\r5,6\r"), "line 3: a quote opens"));
  EXPECT_TRUE(mentions(why_refused("a,b\n1,\"2\n3,\"4\"\n"), "line 2: a quoted cell is not"));
  EXPECT_TRUE(mentions(why_refused("a,b\n1,2\n3,\0\n"s), "line 3: a NUL"));
}

TEST(Table, OversizedCellsAndRowsAreRefused) {
  const std::string longest(131000, 'x');
  EXPECT_EQ(read_table("a\n" + longest).rows, Rows{{longest}});
  EXPECT_TRUE(mentions(why_refused("a\n" + longest + "x\n"), "line 2: a cell is longer"));
  EXPECT_TRUE(mentions(why_refused("a\n\"" + many_lines("\n")), "line 2: a cell is longer"));
  EXPECT_TRUE(mentions(why_refused("a\n1" + std::string(20000, ',')), "line 2: a row can hold"));
}

TEST(Table, OtherFormatsAreNamed) {
  EXPECT_TRUE(mentions(why_refused("PK\x03\x04\x14\0"s), ".xlsx"));
  EXPECT_TRUE(mentions(why_refused("\x1F\x8B\x08\0"s), "gzip"));
  EXPECT_TRUE(mentions(why_refused("```csv\na\n1\n```\n"), "Markdown"));
  EXPECT_TRUE(mentions(why_refused("x\ny,z,w\n\x02\0\x01"s), "binary"));
}

TEST(Table, TwoTablesMayNotShareAColumnName) {
  const TempFile file("a\n1\n");
  EXPECT_TRUE(mentions(refusal_before_any_row({table(file.path()), table(file.path())}), "'a'"));
}

TEST(Table, LargeTableIsReadAgainInsideAProduct) {
  const TempFile file("Some lines\na;b\n" + many_lines(";\"x\ny\"\r\n"));
  const Outcome outcome = read_all({list({"p", "q"}), table(file.path())});
  EXPECT_EQ(outcome.columns, (Row{"", "a", "b"}));
  ASSERT_EQ(outcome.rows.size(), 2 * kManyLines);
  EXPECT_EQ(outcome.rows[kManyLines - 1], (Row{"p", "line-50000", "x\ny"}));
  EXPECT_EQ(outcome.rows[kManyLines], (Row{"q", "line-1", "x\ny"}));
}

TEST(Table, PipeStreamsRowsAndGivesTheGoodOnesBeforeAnError) {
  const Pipe pipe;
  pipe.write("a,b\r1,2\r");
  InputReader reader({table(pipe.path())}, {});
  EXPECT_EQ(next_rows(reader), (Rows{{"1", "2"}}));
  pipe.write("\n3,4\r\n5,6,7\r\n");
  EXPECT_EQ(next_rows(reader), (Rows{{"3", "4"}}));
  EXPECT_TRUE(mentions(refusal([&] { reader.next(); }), "line 4: 3 cells"));
}

TEST(Table, StopBeforeTheHeaderGivesNoRows) {
  const Pipe pipe;
  const Pipe stop("!");
  EXPECT_EQ(InputReader({table(pipe.path())}, {.stop_fd = stop.fd()}).next(), std::nullopt);
}

}  // namespace
}  // namespace posse::formats::test
