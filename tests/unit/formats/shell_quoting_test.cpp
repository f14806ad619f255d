#include <rapidcheck.h>

#include "formats/shell_runner.hpp"

namespace posse::formats::test {
namespace {

using Quoting = Runner;

/// A script, and what it prints with @ for the input.
struct Case {
  std::string script;
  std::string printed;
};

const std::vector<Case> kPosixCases{
    {"printf '[%s]' {}", "[@]"},
    {"printf '[%s]' a{}b{}", "[a@b@]"},
    {"printf '[%s]' 'a {} $b'", "[a @ $b]"},
    {R"(printf '[%s]' "a {} '{}'")", "[a @ '@']"},
    {R"(printf '[%s]' \{} "\{}" '\{}' \\{})", R"([@][\@][\@][\@])"},
    {R"(printf '[%s]' ${} "${}" \${} '${}')", "[$@][$@][$@][$@]"},
    {R"(x=a; printf '[%s]' $x{} "$x{}" $x{#})", "[a@][a@][a7]"},
    {R"-(printf %s "$(printf '[%s]' {} "{}" '{}')")-", "[@][@][@]"},
    {R"-(printf %s "$(case a in a) printf '[%s]' {};; esac)")-", "[@]"},
    {R"(x=`printf '[%s]' {} "{}" '{}' \{}`; printf %s "$x")", "[@][@][@][@]"},
    {R"(printf %s "`printf '[%s]' {} \"{}\"`")", "[@][@]"},
    {R"(x=`y=\`printf '[%s]' {}\`; printf %s "$y"`; printf %s "$x")", "[@]"},
    {R"(printf '[%s]' ${u:-{}} "${u:-{}}" ${u:-'{}'} "${u:-"{}"}")", "[@][@][@][@]"},
    {R"(printf '[%s]' "${u:-'{}'}")", "['@']"},
    {R"(x={}end; printf '[%s]' "${x#{}}" "${x#'{}'}" "${x%end}")", "[end][end][@]"},
    {"cat <<EOF\n[{}] '{}' \"{}\" \\{} ${u:-{}}\nEOF", "[@] '@' \"@\" \\@ @\n"},
    {"cat <<'EOF'\n[{}] $x `y` \\$ \\\nEOF", "[@] $x `y` \\$ \\\n"},
    {"cat <<-\\E\n\t[{}]\n\tE\nprintf '[%s]' {}", "[@]\n[@]"},
    {"cat <<A; cat <<\"B\"\n[{}]\nA\n'{}\nB", "[@]\n'@\n"},
    {"cat <<E | cat\n$(printf '[%s]' {} | cat) `printf '[%s]' {}`\nE", "[@] [@]\n"},
    {"case x{} in (y) ;; x{}|z) printf '[%s]' {};; esac", "[@]"},
    {"case xy{} in z{}*) ;; xy{}) printf '[%s]' {};; esac # it's {}\n", "[@]"},
    {"# don't {}\nprintf '[%s]' a#{} \\\n {}", "[a#@][@]"},
    {R"(for x in {} b; do printf '[%s]' "$x"; done)", "[@][b]"},
    {R"(f() { printf '[%s]' "$1" {}; }; if true; then (f {}); fi)", "[@][@]"},
    {R"(IFS=abc; printf '[%s]' {})", "[@]"},
};

const std::vector<Case> kBashCases{
    {R"(printf '[%s]' $'a\'\t{}\n' $'\{}' $"{}")", "[a'\t@\n][\\@][@]"},
    {"printf '[%s]' {a,{}} {{},b}", "[a][@][@][b]"},
    {"cat <<< {}; cat <(printf '[%s]' {})", "@\n[@]"},
    {R"(a=({} [3]={}); printf '[%s]' "${a[@]}")", "[@][@]"},
    {R"(declare -A m=([k{}]=v); m[j{}]={}; printf '[%s]' "${m[k{}]}" "${m[j{}]}")", "[v][@]"},
    {R"(x=a-b; printf '[%s]' "${x/-/{}}")", "[a@b]"},
    {"[[ a{} == a{} && a{} =~ ^(a|#){}$ ]] && printf '[%s]' {}", "[@]"},
    {"function f { local x={}; printf '[%s]' \"$x\"; }; f", "[@]"},
};

std::string every_byte() {
  std::string bytes;
  for (int c = 1; c < 256; ++c) bytes += static_cast<char>(c);
  return bytes;
}

const Strings kInputs{"-n $(touch ran) `touch ran`; touch ran\nEOF\n' \" * ${x} {} & \\",
                      every_byte()};

std::string filled(std::string_view pattern, std::string_view input) {
  std::string out;
  for (const char& c : pattern) out += c == '@' ? input : std::string_view(&c, 1);
  return out;
}

std::string in_double_quotes(std::string_view script) {
  std::string out = "\"";
  for (const char c : script) {
    if (c == '\\' || c == '$' || c == '`' || c == '"') out += '\\';
    out += c;
  }
  return out + '"';
}

TEST_F(Quoting, AnInputKeepsItsBytesInEveryQuotingOfTheShellForm) {
  for (const auto* cases : {&kPosixCases, &kBashCases}) {
    for (const auto& [script, printed] : *cases) {
      for (const std::string& input : kInputs) {
        EXPECT_EQ(run({{script}, {input}}).output, filled(printed, input)) << script;
      }
    }
  }
}

TEST_F(Quoting, AnInputKeepsItsBytesInEveryQuotingUnderDash) {
  for (const auto& [script, printed] : kPosixCases) {
    for (const std::string& input : kInputs) {
      EXPECT_EQ(run({{"/bin/dash", "-c", script}, {input}}).output, filled(printed, input))
          << script;
    }
  }
}

TEST_F(Quoting, AnInputKeepsItsBytesInAScriptWithinAScript) {
  const std::string& input = kInputs[0];
  for (const auto* cases : {&kPosixCases, &kBashCases}) {
    for (const auto& [script, printed] : *cases) {
      const std::string once = "bash -c " + in_double_quotes(script);
      for (const std::string& outer :
           {once, "bash -c " + shell_quote(script), "sh -c " + shell_quote(once)}) {
        EXPECT_EQ(run({{outer}, {input}}).output, filled(printed, input)) << outer;
      }
    }
  }
}

TEST_F(Quoting, APreviewPrintsTheSameWhenPastedIntoAShell) {
  const std::string& input = kInputs[0];
  for (const auto* cases : {&kPosixCases, &kBashCases}) {
    for (const auto& [script, printed] : *cases) {
      for (const Strings& words : {Strings{script}, Strings{"bash", "-c", script}}) {
        const std::string shown = Task{words, {input}}.preview();
        EXPECT_EQ(execute({"bash", "-c", shown}).output, filled(printed, input)) << shown;
      }
    }
  }
}

TEST_F(Quoting, ArbitraryBytesSurvive) {
  const auto bytes = rc::gen::container<std::string>(rc::gen::oneOf(
      rc::gen::nonZero<char>(), rc::gen::elementOf(std::string("'\"\\$`(){}\n *&;#\x01\x7f"))));
  EXPECT_TRUE(rc::check([&] {
    const std::string input = *bytes;
    const Case chosen = *rc::gen::elementOf(kPosixCases);
    const std::string shell = *rc::gen::element<std::string>("bash", "dash");
    RC_ASSERT(run({{chosen.script}, {input}, {""}, shell}).output == filled(chosen.printed, input));
    RC_ASSERT(execute({"sh", "-c", "printf %s " + shell_quote(input)}).output == input);
  }));
}

TEST_F(Quoting, AnEmptyInputIsStillAnArgument) {
  for (const Strings& words : std::vector<Strings>{{"printf", "[%s]", "{}", "z"},
                                                   {"printf '[%s]' {} z"},
                                                   {"sh", "-uc", "printf '[%s]' {} z"}}) {
    EXPECT_EQ(run({words, {""}}).output, "[][z]");
  }
}

TEST_F(Quoting, ScriptsAreFoundBehindOptionsAndWrappers) {
  const std::string& input = kInputs[0];
  for (Strings words : std::vector<Strings>{
           {"bash", "-ec"},
           {"bash", "-c", "-e", "--"},
           {"bash", "--norc", "-euo", "pipefail", "-c"},
           {"bash", "-o", "pipefail", "+x", "-c"},
           {"env", "A=1", "bash", "-c"},
           {"timeout", "5", "nice", "-n", "1", "sh", "-c"},
           {"xargs", "sh", "-c"},
           {"flock", "lock", "sh", "-c"},
           {"env", "-i", "sh", "-c"},
           {"env", "-", "PATH=/nowhere", "/bin/sh", "-c"},
       }) {
    std::string one_word;
    for (const std::string& word : words) one_word += word + ' ';
    words.emplace_back("printf '[%s]' {}");
    EXPECT_EQ(run({words, {input}}).output, '[' + input + ']') << one_word;
    one_word += R"("printf '[%s]' {}")";
    EXPECT_EQ(run({{one_word}, {input}}).output, '[' + input + ']') << one_word;
    EXPECT_EQ(run({{"sh", "-c", one_word}, {input}}).output, '[' + input + ']') << one_word;
  }
}

TEST_F(Quoting, EachScriptOfAFindCommandIsFound) {
  const Strings words{"find",         ".", "-maxdepth", "0",  "-exec", "sh",           "-c",
                      "printf %s {}", ";", "-exec",     "sh", "-c",    "printf %s {}", ";"};
  EXPECT_EQ(run({words, {kInputs[0]}}).output, kInputs[0] + kInputs[0]);
}

TEST_F(Quoting, AShellNamedByAVariableIsFound) {
  EXPECT_EQ(run({{R"("$SHELL" -c "printf %s {}")"}, {kInputs[0]}}).output, kInputs[0]);
}

TEST_F(Quoting, AnUnknownWrapperThatDropsTheEnvironmentFailsTheTask) {
  const Execution outcome = run({{"env", "-u", "POSSE_INPUT_1", "sh", "-c", "echo [{}]"}, {"a"}});
  EXPECT_NE(outcome.status, 0);
  EXPECT_TRUE(contains(outcome.output, "POSSE_INPUT_1"));
}

TEST_F(Quoting, SeveralColumnsAreSeveralWordsOnlyWhereAShellTakesAList) {
  const Strings inputs{"a b", "touch"};
  EXPECT_EQ(run({{R"(printf '[%s]' x{}y "{}" '{}')"}, inputs}).output,
            "[xa b][touchy][a b touch][a b touch]");
  EXPECT_EQ(run({{R"(x={} ; printf '[%s]' "$x")"}, inputs}).output, "[a b touch]");
  EXPECT_EQ(run({{R"(sh -c "printf '[%s]' {}")"}, inputs}).output, "[a b][touch]");
  EXPECT_EQ(run({{"sh", "-c", "printf '[%s]' {}"}, inputs}).output, "[a b][touch]");
}

TEST_F(Quoting, ATaskNumberBeforeARedirectionIsNotADescriptor) {
  EXPECT_EQ(run({{"echo {#}>out; echo {%} {1..{%}}; cat out"}}).output, "2 1 2\n7\n");
}

}  // namespace
}  // namespace posse::formats::test
