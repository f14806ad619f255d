#include "formats/shell_runner.hpp"

namespace posse::formats::test {
namespace {

using Parallel = Runner;

Task table(Strings words) {
  return {
      std::move(words), {"in/a.fq", "0.5", "9", "x"}, {"sample", "learning rate", "größe", "v1.2"}};
}

std::string repeated(std::string_view text, int times) {
  std::string out;
  while (times-- > 0) out += text;
  return out;
}

TEST_F(Parallel, AgreesOnOddPaths) {
  const Strings words{"printf", "[%s]", "{}", "{.}", "{/}", "{//}", "{/.}"};
  Strings oracle{"parallel", "--will-cite", "-kq"};
  oracle.insert(oracle.end(), words.begin(), words.end());
  oracle.emplace_back(":::");
  std::string ours;
  for (const char* path : {"dir/", "/", ".bashrc", "a//b", "a.b/c", "a.b/", "//a", "a/b//", "", ".",
                           "..", "a.", "/a.b/c.tar.gz", "a b/it's.x"}) {
    oracle.emplace_back(path);
    ours += run({words, {path}}).output;
  }
  EXPECT_EQ(ours, execute(oracle).output);
}

TEST_F(Parallel, AgreesOnSeveralSourcesAndOnTheDryRun) {
  const std::string words = "x{}y {.}-{/} {0} {0/.} {2} {-1} {-2//} {1/.}.gz {a,b}";
  const Strings inputs{"a/b.c", "it's e.f"};
  const std::string script = "printf '[%s]' " + words;
  const auto parallel = [&](const char* option) {
    return execute({"parallel", "--will-cite", option, script, ":::", inputs[0], ":::", inputs[1]})
        .output;
  };
  EXPECT_EQ(run({{script}, inputs}).output, parallel("-k"));
  EXPECT_EQ(Task({{script}, inputs}).preview() + '\n', parallel("--dry-run"));
}

TEST(Direct, ShellSyntaxInSeveralWordsIsPlainText) {
  EXPECT_EQ(Task({{"echo", "$HOME", "", "|", ">", "{}"}, {"a b"}}).arguments(),
            Strings({"echo", "$HOME", "", "|", ">", "a b"}));
}

TEST(Direct, InputsAreAppendedOnlyIfThereIsNoPlaceholder) {
  EXPECT_EQ(Task({{"gzip"}, {"a", "b c"}}).arguments(), Strings({"gzip", "a", "b c"}));
  EXPECT_EQ(Task({{"echo", "{#}", "{%}"}, {"a"}}).arguments(), Strings({"echo", "7", "2"}));
  EXPECT_EQ(Task({{"hostname"}}).arguments(), Strings{"hostname"});
}

TEST(Direct, AllColumnsSplitTheWordAroundThem) {
  EXPECT_EQ(Task({{"echo", "x{}y"}, {"a", "b", "c"}}).arguments(),
            Strings({"echo", "xa", "b", "cy"}));
}

TEST(Direct, AnInputMayBeTheProgram) {
  EXPECT_EQ(Task({{"{}"}, {"./a b; c"}}).arguments(), Strings{"./a b; c"});
  EXPECT_EQ(table({"{learning rate}"}).arguments(), Strings{"0.5"});
}

TEST(Placeholders, NameColumnsAndTakeModifiers) {
  EXPECT_EQ(table({"x", "{sample/.}", "{learning rate}", "{größe}", "{v1.2}", "{sample//}", "{-1}"})
                .arguments(),
            Strings({"x", "a", "0.5", "9", "x", "in", "x"}));
}

TEST(Placeholders, IgnoreCaseAndSurroundingSpacesUnlessThatIsAmbiguous) {
  EXPECT_EQ(table({"x", "{ Sample }", "{SAMPLE/}"}).arguments(), Strings({"x", "in/a.fq", "a.fq"}));
  const Strings columns{"id", "ID"};
  EXPECT_EQ(Task({{"x", "{ID}"}, {"a", "b"}, columns}).arguments(), Strings({"x", "b"}));
  EXPECT_TRUE(contains(Task{{"x", "{Id}"}, {"a", "b"}, columns}.complaint(), "column 1 or 2"));
}

TEST(Placeholders, OtherLanguagesKeepTheirBraces) {
  for (const char* text : {"${HOME}",        "${1}",
                           "${#}",           "${sample}",
                           "{print}",        "{print $1}",
                           "{ next }",       "{a,b}",
                           "{1..3}",         R"({"sample": 1})",
                           "%{http_code}",   "$h{key}",
                           "\\begin{table}", "/x/{p}",
                           "2{d}",           "{{.Id}}",
                           "{n++}",          "{",
                           "{n--}",          "{a..z}",
                           "{print x}",      "{w out.txt}",
                           "{sample:.x}",    "{sample:1}",
                           "{sample: .id}",  "{%s}",
                           "{%.2f}",         "{% x %}",
                           "{#1}",           "${f%.gz}",
                           "{/a,/b}",        "{/x/d}",
                           "{,.bak}",        "{2,3}"}) {
    EXPECT_EQ(table({"sed", text, "{3}"}).arguments(), Strings({"sed", text, "9"}));
  }
  EXPECT_EQ(Task({{"x", "{name}"}, {"a"}}).arguments(), Strings({"x", "{name}", "a"}));
}

TEST(Placeholders, AnUnknownColumnIsAnErrorThatNamesTheColumns) {
  for (const char* text : {"{nothing}", "out/{p}", "{nothing/.}", "{smaple}", "{learning-rate}",
                           "{batch-size}", "{sample-id}", "{sample.id}", "{sample name}",
                           "{sample:03d}", "{sample:.2f}", "/data/{n}"}) {
    EXPECT_TRUE(contains(table({"x", text}).complaint(), "{sample}, {learning rate}")) << text;
  }
  EXPECT_TRUE(contains(table({"x", "{samples/}"}).complaint(), "did you mean {sample}?"));
}

TEST(Placeholders, APositionBeyondTheColumnsSaysHowToWriteLiteralBraces) {
  EXPECT_TRUE(contains(Task{{"grep", "a{3}"}, {"f"}}.complaint(), "write {{3}}"));
  for (const char* text : {"{2}", "{-2}", "{99999999999999999999}"}) {
    EXPECT_TRUE(contains(Task{{"x", text}, {"f"}}.complaint(), "out of range")) << text;
  }
}

TEST(Placeholders, ThePlusFormsOfGnuParallelAreAnError) {
  for (const char* text : {"{..}", "{/..}", "{+.}", "{+/}", "{##}", "{%.gz}", "{2%_1.fq}", "{#in/}",
                           "{/a/b}", "{:-x}"}) {
    EXPECT_TRUE(contains(Task{{"x", text}, {"f"}}.complaint(), "--plus")) << text;
  }
}

TEST(Placeholders, ANumberAfterABracketIsInDoubtAmongNamedColumns) {
  for (const char* text : {"[0-9]{2}", "(ab){2}"}) {
    EXPECT_TRUE(contains(table({"x", text, "{sample}"}).complaint(), "braces: {{2}}")) << text;
  }
  EXPECT_EQ(table({"x", "[a]{{2}}", "[a]{-3}", "{sample}"}).arguments(),
            Strings({"x", "[a]{2}", "[a]0.5", "in/a.fq"}));
  EXPECT_EQ(table({"x", "[a]{2}"}).arguments(), Strings({"x", "[a]0.5"}));
}

TEST(Placeholders, DoubledBracesAreLiteral) {
  EXPECT_EQ(Task({{"x", "a{{3}}", "{{}}", "{{{1}}}", R"({"a":{"b":1}})"}, {"f"}}).arguments(),
            Strings({"x", "a{3}", "{}", "{{1}}", R"({"a":{"b":1}})", "f"}));
  EXPECT_EQ(table({"x", "{{nothing}}", "{3}"}).arguments(), Strings({"x", "{nothing}", "9"}));
}

TEST(Placeholders, AnInputPlaceholderNeedsAnInputSource) {
  for (const char* text : {"{}", "{1}", "{/.}"}) {
    EXPECT_TRUE(contains(Task{{"echo", text}}.complaint(), "there is none")) << text;
  }
}

TEST(Placeholders, PerlExpressionsAreAnError) {
  EXPECT_TRUE(contains(Task{{"echo", "{= s/a/b/ =}"}, {"a"}}.complaint(), "Perl"));
}

TEST(Preview, QuotesInputsInPlaceAndHidesWhatPosseAdds) {
  EXPECT_EQ(Task({{"gzip", "-9"}, {"a b"}}).preview(), "gzip -9 'a b'");
  EXPECT_EQ(Task({{"cp", "{}", "--to={.}.bak", ">", ""}, {"a b.c"}}).preview(),
            "cp 'a b.c' --to='a b'.bak '>' ''");
  EXPECT_EQ(Task({{"zcat {} | wc -l > \"{.}.n\""}, {"a $b.gz"}}).preview(),
            "zcat 'a $b.gz' | wc -l > \"a \\$b.n\"");
  EXPECT_EQ(Task({{"sh", "-c", "echo {} {#}"}, {"a"}}).preview(), "sh -c 'echo a 7'");
}

TEST(Limits, AnEmptyCommandIsAnError) {
  for (const Strings& words : std::vector<Strings>{{}, {""}, {" \n"}, {"", "a"}}) {
    EXPECT_TRUE(contains(Task{words, {"a"}}.complaint(), "empty"));
  }
}

TEST(Limits, DeepNestingIsRefused) {
  for (const char* opener : {"( ", "$(", "\"${x:-", "$((", "{ ", "if ", "f() ", "<(", "a=(b $("}) {
    EXPECT_TRUE(contains(Task{{repeated(opener, 10'000)}}.complaint(), "too deeply")) << opener;
  }
  EXPECT_EQ(Task{{repeated("echo $(", 20) + "date" + repeated(")", 20)}}.complaint(), "");
}

TEST(Limits, HugeCommandsAreRefused) {
  EXPECT_TRUE(contains(Task{{repeated("sh -c x ", 101)}}.complaint(), "more than 100"));
  EXPECT_TRUE(contains(Task{{"echo", std::string(1 << 17, 'x')}}.complaint(), "too long"));
  EXPECT_TRUE(contains(Task{{repeated("echo {};", 10'000)}, {"a"}}.complaint(), "too long"));
  EXPECT_TRUE(
      contains(Task{{"echo", repeated("{}", 1000)}, Strings(1000)}.complaint(), "more than"));
}

}  // namespace
}  // namespace posse::formats::test
