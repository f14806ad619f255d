#include "formats/csv_writer.hpp"
#include "formats/input_fixtures.hpp"
#include "formats/result_fields.hpp"
#include "formats/units.hpp"

namespace posse::formats::test {
namespace {

using namespace std::literals;

TEST(Size, CountsInPowersOf1024) {
  EXPECT_EQ(parse_size("0"), 0);
  EXPECT_EQ(parse_size("100B"), 100);
  EXPECT_EQ(parse_size("512M"), 512 << 20);
  EXPECT_EQ(parse_size("1.5g"), 1536 << 20);
  for (const char* text : {"4G", "4GB", "4Gi", "4 GiB"}) EXPECT_EQ(parse_size(text), 4ULL << 30);
  EXPECT_EQ(parse_size("18446744073709551615"), UINT64_MAX);
}

TEST(Size, JunkAndOverflowAreRefused) {
  for (const char* text : {"", "G", ".", "-1G", "1,5G", "4X", "4GG", "1e3", "1G2M"}) {
    EXPECT_TRUE(mentions(refusal([&] { return parse_size(text); }), "not a size")) << text;
  }
  EXPECT_TRUE(mentions(refusal([] { return parse_size("16E"); }), "too large"));
  EXPECT_TRUE(mentions(refusal([] { return parse_size(std::string(60, '9')); }), "too large"));
}

TEST(Size, PrintsInTheLargestUnitThatFits) {
  EXPECT_EQ(format_size(1023), "1023 B");
  EXPECT_EQ(format_size((1 << 20) - 1), "1 MiB");
  EXPECT_EQ(format_size(1536 << 20), "1.5 GiB");
  EXPECT_EQ(format_size(UINT64_MAX), "16 EiB");
}

TEST(Duration, TakesUnitsAndClockTimes) {
  EXPECT_EQ(parse_duration("250ms"), 250ms);
  EXPECT_EQ(parse_duration("0.1"), 100ms);
  for (const char* text : {"90", "90s", "1.5m", "1:30"}) EXPECT_EQ(parse_duration(text), 90s);
  for (const char* text : {"1h30m", "90 min", "1:30:00"}) EXPECT_EQ(parse_duration(text), 90min);
  EXPECT_EQ(parse_duration("2-12:00:00"), 60h);
}

TEST(Duration, TinyTimeDoesNotBecomeZero) { EXPECT_EQ(parse_duration("0.0000001s"), 1us); }

TEST(Duration, JunkAndOverflowAreRefused) {
  for (const char* text :
       {"", "s", "-1s", "1h30", "1m1h", "1:60", "1:", "1:2:3:4", "1-2:30", "5x"}) {
    EXPECT_TRUE(mentions(refusal([&] { return parse_duration(text); }), "not a time")) << text;
  }
  EXPECT_TRUE(mentions(refusal([] { return parse_duration("99999999999999d"); }), "too long"));
}

TEST(Duration, PrintsTwoUnitsAtMostAndCarriesWhenItRounds) {
  EXPECT_EQ(format_duration(-1s), "0s");
  EXPECT_EQ(format_duration(250ms), "250ms");
  EXPECT_EQ(format_duration(1500ms), "1.5s");
  EXPECT_EQ(format_duration(59'990ms), "1m00s");
  EXPECT_EQ(format_duration(125s), "2m05s");
  EXPECT_EQ(format_duration(200min), "3h20m");
  EXPECT_EQ(format_duration(50h), "2d02h");
}

Rows fields_of(std::string_view output) {
  const auto fields = result_fields(output);
  if (!fields) return {{"(plain text)"}};
  Rows rows;
  for (const Field& field : *fields) rows.push_back({field.name, field.json, field.text});
  return rows;
}

TEST(ResultFields, KeepTheirOrderAndSpelling) {
  EXPECT_EQ(fields_of(R"({"z": 0.10, "n": 18446744073709551617, "o": -0, "s": "a\n\u00e9",
                          "b": true, "x": null})"),
            (Rows{{"z", "0.10", "0.10"},
                  {"n", "18446744073709551617", "18446744073709551617"},
                  {"o", "-0", "-0"},
                  {"s", R"("a\né")", "a\né"},
                  {"b", "true", "true"},
                  {"x", "null", ""}}));
}

TEST(ResultFields, ObjectsAreFlattenedAndArraysKeptWhole) {
  const std::string array = R"([1.50,{"k":[],"l":"["},{},null])";
  EXPECT_EQ(
      fields_of(R"({"a": {"b": {"c": 1}, "e": {}}, "v": [1.50, {"k": [], "l": "["}, {}, null]})"),
      (Rows{{"a.b.c", "1", "1"}, {"a.e", "{}", "{}"}, {"v", array, array}}));
  EXPECT_EQ(fields_of("{}"), Rows{});
}

TEST(ResultFields, RepeatedNameKeepsItsFirstPlaceAndLastValue) {
  EXPECT_EQ(fields_of(R"({"a.b": 1, "c": 2, "a": {"b": 3}})"),
            (Rows{{"a.b", "3", "3"}, {"c", "2", "2"}}));
}

TEST(ResultFields, ComeFromTheLastLineAfterOtherOutput) {
  for (const char* before : {"starting\n", "{\"a\": 0}\r\n", "99%\r", "\xFF\n"}) {
    EXPECT_EQ(fields_of(before + " {\"a\": 1}\r\n \n"s), (Rows{{"a", "1", "1"}}));
  }
}

TEST(ResultFields, PythonsNonFiniteNumbersBecomeStrings) {
  EXPECT_EQ(fields_of(R"({"a": NaN, "b": -Infinity, "c": [Infinity], "d": "\" NaN"})"),
            (Rows{{"a", R"("NaN")", "NaN"},
                  {"b", R"("-Infinity")", "-Infinity"},
                  {"c", R"(["Infinity"])", R"(["Infinity"])"},
                  {"d", R"("\" NaN")", "\" NaN"}}));
}

TEST(ResultFields, AnythingElseIsPlainText) {
  const std::string deep = "{\"a\":" + std::string(100, '[') + std::string(100, ']') + "}";
  for (const std::string& output :
       Row{"", " \n", "42", "[{}]", "{'a': 1}", "{\"a\": 1}\ndone", "{} {}", "{}\0}"s, deep}) {
    EXPECT_EQ(result_fields(output), std::nullopt) << output;
  }
}

TEST(JsonString, EscapesAndReplacesWhatIsNotUtf8) {
  EXPECT_EQ(json_string(""), R"("")");
  EXPECT_EQ(json_string("plain text"), R"("plain text")");
  EXPECT_EQ(json_string("\"\\\n\0é"s), R"("\"\\\n\u0000é")");
  EXPECT_EQ(json_string("x\xFFy\xC3"), "\"x\uFFFDy\uFFFD\"");
}

std::string csv_of(const Row& cells) {
  std::string out;
  append_csv_row(cells, out);
  return out;
}

TEST(CsvWriter, QuotesOnlyWhereNeeded) {
  EXPECT_EQ(csv_of({"a b", "", "x,y", "5\"", "1\n2"}), "a b,,\"x,y\",\"5\"\"\",\"1\n2\"\n");
  EXPECT_EQ(csv_of({""}), "\"\"\n");
}

TEST(CsvWriter, DisarmsFormulasButNotNumbers) {
  EXPECT_EQ(csv_of({"=A1", "@x", "-1+2", "--5", "+", "\tx", "=f(1,2)"}),
            "'=A1,'@x,'-1+2,'--5,'+,'\tx,\"'=f(1,2)\"\n");
  EXPECT_EQ(csv_of({"-3.5e2", "+7", "-.5", "-1e999", "-Infinity"}),
            "-3.5e2,+7,-.5,-1e999,-Infinity\n");
}

}  // namespace
}  // namespace posse::formats::test
