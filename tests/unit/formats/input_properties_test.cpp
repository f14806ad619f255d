#include <rapidcheck.h>

#include <cstdio>

#include "formats/csv_writer.hpp"
#include "formats/input_fixtures.hpp"
#include "formats/result_fields.hpp"

namespace posse::formats::test {
namespace {

std::size_t below(std::size_t limit) {
  return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, limit));
}

std::string text_of(const Row& pieces) {
  std::string text;
  for (std::size_t left = below(6); left > 0; --left) text += pieces[below(pieces.size())];
  return text;
}

TEST(InputProperties, LinesSurviveBeingCutAnywhereInAPipe) {
  EXPECT_TRUE(rc::check([] {
    const std::string text = "first\n" + text_of({"a", "\r", "\n", "\r\n", "\xFF", " "}) +
                             text_of({"b\n", "\r", "\xEF\xBB\xBF"});
    const std::size_t cut = 6 + below(text.size() - 5);
    Pipe pipe;
    InputReader reader({lines(pipe.path())}, {});
    pipe.write(text.substr(0, cut));
    Rows rows = next_rows(reader);
    pipe.write(text.substr(cut));
    pipe.close();
    for (const Row& row : remaining_rows(reader)) rows.push_back(row);
    RC_ASSERT(rows == read_all({lines(TempFile(text).path())}).rows);
  }));
}

TEST(InputProperties, WrittenCsvReadsBackCellForCell) {
  EXPECT_TRUE(rc::check([] {
    Row header(2 + below(3));
    for (std::size_t i = 0; i < header.size(); ++i) header[i] = "c" + std::to_string(i);
    Rows rows(below(6), Row(header.size()));
    std::string text;
    append_csv_row(header, text);
    for (Row& row : rows) {
      for (std::string& cell : row) {
        cell =
            text_of({" ", "#", "1"}) + "x" + text_of({",", ";", "|", "\t", "\"", "\n", "\r", " "});
      }
      append_csv_row(row, text);
    }
    const Outcome outcome = read_all({table(TempFile(text).path())});
    RC_ASSERT(outcome.columns == header);
    RC_ASSERT(outcome.rows == rows);
  }));
}

TEST(InputProperties, JsonStringsReadBackAsFields) {
  EXPECT_TRUE(rc::check([] {
    const std::string text = text_of({"NaN", "\"", "\\", "\n", std::string(1, '\0'), "é", "}"});
    const std::string json = json_string(text);
    const std::vector<Field> expected = {{text, json, text}};
    RC_ASSERT((result_fields("{" + json + ":" + json + "}") == expected) == true);
  }));
}

std::string output_of(const std::string& command) {
  std::string output;
  FILE* const pipe = ::popen(command.c_str(), "r");
  for (int c = 0; pipe != nullptr && (c = std::fgetc(pipe)) != EOF;) output += static_cast<char>(c);
  if (pipe != nullptr) ::pclose(pipe);
  return output;
}

TEST(InputProperties, ProductsAndLinksAgreeWithGnuParallel) {
  ASSERT_TRUE(output_of("parallel --version 2>&1").starts_with("GNU parallel"));
  const TempFile file("x\n\n");
  // Every way of linking three sources.
  for (const int links : {0, 1, 2, 3}) {
    std::vector<Source> sources = {list({"a", "b"}), lines(file.path()), list({"1", "2"})};
    sources[1].linked = (links & 1) != 0;
    sources[2].linked = (links & 2) != 0;
    std::string ours;
    for (const Row& row : read_all(sources).rows)
      ours += row[0] + "," + row[1] + "," + row[2] + "\n";
    EXPECT_EQ(ours, output_of("parallel --plain -k echo {1},{2},{3} ::: a b " +
                              std::string(sources[1].linked ? "::::+ " : ":::: ") + file.path() +
                              (sources[2].linked ? " :::+" : " :::") + " 1 2"));
  }
}

}  // namespace
}  // namespace posse::formats::test
