#include <cstdlib>

#include "formats/shell_runner.hpp"

namespace posse::formats::test {
namespace {

using Pipelines = Runner;
using Appending = Runner;
using Arithmetic = Runner;

TEST_F(Pipelines, FailWithTheStatusOfTheLastStageThatFailed) {
  for (const auto& [script, status] : std::vector<std::pair<std::string, int>>{
           {"false | cat", 1},
           {"false | yes | head -1", 1},
           {"(exit 3) | (exit 4) | true", 4},
           {"yes | (exit 5)", 5},
           {"true | (exit 141)", 141},
           {"x=$(false | cat)", 1},
           {"x=`(exit 3) |& cat`", 3},
           {"f() { false | cat; }; export -f f; bash -c f", 1},
           {"set -e; false | cat; exit 0", 1},
           {"set -e; echo | while read; do (exit 6); true; done; exit 0", 6},
           {"false |\n # why\n cat # done", 1},
           {"false | cat & wait $!", 1},
           {"if false | cat; then exit 0; else exit 9; fi", 9},
           {"! false | cat", 0},
           {"case a in a)false|cat;;esac", 1},
           {"false | { cat; } >/dev/null", 1},
       }) {
    EXPECT_EQ(run({{script}}).status, status) << script;
  }
}

TEST_F(Pipelines, ForgiveAStageThatAClosedPipeStopped) {
  for (const char* script : {
           "yes | head -1 >/dev/null && echo ok",
           "yes | cat | head -1 | sed s/y/ok/",
           "set -eu; yes | head -1 >/dev/null; echo ok",
           "set -o pipefail; yes ok | head -1",
           "x=$(yes ok | head -1) && echo $x",
           "while :; do echo ok; done | head -1",
           "(yes ok | cat) | head -1",
       }) {
    const Execution outcome = run({{script}});
    EXPECT_EQ(outcome.status, 0) << script;
    EXPECT_EQ(outcome.output, "ok\n") << script;
  }
}

TEST_F(Pipelines, KeepTheirOwnRulesInAnExplicitShell) {
  EXPECT_EQ(run({{"bash", "-c", "false | cat"}}).status, 0);
  EXPECT_EQ(run({{"bash -c 'false | cat'"}}).status, 0);
  EXPECT_EQ(run({{"false | cat"}, {}, {}, "dash"}).status, 0);
}

TEST_F(Pipelines, AreLeftAloneInAScriptThatJudgesThemItself) {
  EXPECT_EQ(run({{"(exit 3) | true || echo ${PIPESTATUS[@]}"}}).output, "3 0\n");
  EXPECT_EQ(run({{"set +o pipefail; false | cat"}}).status, 0);
}

TEST_F(Pipelines, DoNotShiftTheLineNumbersInErrors) {
  EXPECT_TRUE(contains(run({{"true | true\ntrue | true\nno-such-program"}}).output, "line 3:"));
}

TEST_F(Appending, PutsTheInputAfterTheArgumentsOfTheLastCommand) {
  for (const char* script : {
           "printf '[%s]'",
           "printf '[%s]' ;",
           "printf '[%s]' &",
           "printf '[%s]'\n\n",
           "printf '[%s]' # a comment",
           "printf '[%s]'\n# a comment\n",
           "true | printf '[%s]' 2>&1",
           "printf '[%s]' <<E\ntext\nE\n",
           "printf '[%s]' $(true)",
       }) {
    EXPECT_EQ(run({{script}, {"a; touch ran", "b"}}).output, "[a; touch ran][b]") << script;
  }
}

TEST_F(Appending, CompletesARedirection) {
  EXPECT_EQ(run({{"echo text >"}, {"a b"}}).status, 0);
  EXPECT_EQ(run({{"cat < "}, {"a b"}}).output, "text\n");
}

TEST_F(Appending, IsRefusedWhereTheInputWouldNotBeAnArgument) {
  for (const char* script : {"for x in a; do echo; done", "(echo a)", "x=1", "echo; x=$(echo)",
                             "f() { echo; }", "# nothing"}) {
    EXPECT_TRUE(contains(Task{{script}, {"a"}}.complaint(), "write {}")) << script;
  }
  EXPECT_EQ(run({{"(echo a) # {}"}, {"b"}}).output, "a\n");
}

TEST_F(Arithmetic, TakesIntegersAndNothingElse) {
  for (const Strings& words : std::vector<Strings>{
           {"echo $(( {} * 2 ))"},
           {"echo \"$[{}*2]\""},
           {"echo $((10#{} + (1 + 2)))"},
           {"(( {} == 3 )) && echo 6"},
           {"[[ {} -gt 2 ]] && echo 6"},
           {"[[ 2 -lt '{}' ]] && echo 6"},
           {"let x={}*2; echo $x"},
           {"a=(0 2 4 6); echo ${a[{}]}"},
           {"a[1 + {}]=6; echo ${a[4]}"},
           {"a=([{}]=6); echo ${a[3]}"},
           {"x=3456; echo ${x:{}:1}"},
           {"for ((i = {}; i < 4; i++)); do echo 6; done"},
           {"declare -i n={}*2; echo $n"},
           {"declare -i n; n={}+3; echo $n"},
           {"n={}; m=$n; echo $((m * 2))"},
           {"n=$(echo {}); echo $(($n * 2))"},
           {"read n <<< {}; echo $((n * 2))"},
           {"for n in {}; do let 'n *= 2'; echo $n; done"},
           {"f() { echo $(($1 * 2)); }; f {}"},
           {"set -- a {}; shift; echo $(($1 * 2))"},
           {"cat <<E\n$(({} * 2))\nE"},
           {"bash -c \"echo $(({} * 2))\""},
           {"sh", "-c", "echo $(({} * 2))"},
           {"bash", "-c", "echo $(($1 * 2))", "bash", "{}"},
           {"env", "n={}", "bash", "-c", "echo $((n * 2))"},
       }) {
    EXPECT_EQ(Task({words, {"3"}}).complaint(), "") << words.back();
    EXPECT_EQ(run({words, {"3"}}).output, "6\n") << words.back();
    EXPECT_TRUE(contains(Task{words, {"a[$(touch ran)]"}}.complaint(), "not an integer"))
        << words.back();
  }
}

TEST_F(Arithmetic, AsksNothingOfInputsThatDoNotReachIt) {
  for (const Strings& words : std::vector<Strings>{
           {"echo $(( $(wc -l < {1}) / {2} ))"},
           {"echo $(( $(ls {1} | wc -l) + $(du -s {1} | cut -f1) ))"},
           {"n=$(grep -c x {1}); echo $((n + 1))"},
           {"f={1}; echo $(( ${#f} + {#} ))"},
           {"[ {1} -gt 3 ] || [[ {1} == 3 ]]"},
           {"((echo {1}); echo)"},
           {"bash", "-c", "echo $1 $(($2))", "bash", "{}"},
       }) {
    EXPECT_EQ(Task({words, {"a file", "4"}}).complaint(), "") << words.back();
  }
}

TEST(Refusals, NameWhatWouldRunAnInputAsCode) {
  for (const auto& [words, named] : std::vector<std::pair<Strings, std::string>>{
           {{"eval echo {}"}, "eval"},
           {{"eval echo"}, "eval"},
           {{"x={}; y=${x%.c}; command eval \"$y\""}, "eval"},
           {{"eval \"$(echo {})\""}, "eval"},
           {{"f() { eval \"$@\"; }; f {}"}, "eval"},
           {{"sh", "-c", "eval $1", "sh", "{}"}, "eval"},
           {{"trap 'rm {}' EXIT"}, "trap"},
           {{"sh", "-c", "{}"}, "whole script"},
           {{"timeout", "5", "bash", "-c"}, "whole script"},
           {{"bash -c ' {} '"}, "whole script"},
           {{"f={}; sh -c \"echo $f\""}, "as an argument"},
           {{"sh -c \"echo $(basename {})\""}, "as an argument"},
           {{"bash $options -c 'echo {}'"}, "as an argument"},
           {{"$tool -c 'echo {}'"}, "as an argument"},
           {{"bash", "-c", "-e{}"}, "options of a shell"},
           {{"echo {} | xargs -I% sh -c 'echo %'"}, "xargs -I"},
           {{"b=$(ls {}); bash -c \"echo $b\""}, "as an argument"},
           {{"eval \"$(timeout 5 md5sum {})\""}, "eval"},
           {{"find {} -type f | xargs -I@ sh -c 'wc -l @'"}, "xargs -I"},
           {{"ls {} | xargs -rI @ sh -c 'wc -l @'"}, "xargs -I"},
           {{"grep -l x {} | xargs -i sh -c 'wc -l {{}}'"}, "xargs -I"},
           {{"ls {} | xargs -I@ ssh host wc @"}, "ssh"},
           {{"find", ".", "-name", "{}", "-exec", "sh", "-c", "wc -l {{}}", ";"}, "find -exec"},
           {{"cat > j.sh <<E\nwc {}\nE\nbash j.sh"}, "written into a script"},
           {{"echo wc {} | tee {#}.sh; ./{#}.sh"}, "written into a script"},
           {{"echo wc {} >> $t; sbatch $t"}, "written into a script"},
           {{"tcsh", "-c", "echo {}"}, "as an argument"},
           {{"docker", "run", "--entrypoint", "sh", "image", "-c", "echo {}"}, "as an argument"},
           {{"echo echo {} | sort | bash"}, "standard input"},
           {{"sh <<E\necho {}\nE"}, "standard input"},
           {{"bash -s x <<'E'\necho {}\nE"}, "standard input"},
           {{"source <(echo {})"}, "source"},
           {{"ssh", "-p", "22", "host", "gzip", "{}"}, "ssh"},
           {{"timeout", "-s", "KILL", "5", "ssh", "host", "gzip"}, "ssh"},
           {{"ssh host <<E\ngzip {}\nE"}, "ssh"},
           {{"ssh", "-o", "ProxyCommand=x {}", "host"}, "ssh"},
           {{"su", "user", "-c", "gzip {}"}, "su "},
           {{"su", "-s", "/bin/sh", "user", "-c", "gzip {}"}, "su "},
           {{"sudo", "-i", "gzip", "{}"}, "sudo"},
           {{"flock", "lock", "-c", "gzip {}"}, "flock"},
           {{"env", "-S", "gzip {}"}, "env"},
           {{"sbatch", "--wrap=gzip {}"}, "sbatch"},
           {{"watch", "ls", "{}"}, "watch"},
           {{"parallel", "echo", "{}", ":::", "a"}, "parallel"},
           {{"posse run -j 2 'echo {}' ::: a"}, "inner posse run"},
           {{"posse", "run", "sh", "-c", "echo {}", ":::", "a"}, "inner posse run"},
           {{"cat <<{}\nx\n"}, "here-document"},
           {{"cat <<'a b'\n{}\na b"}, "here-document"},
           {{"read {}"}, "name a shell variable"},
           {{"declare {}=1"}, "name a shell variable"},
           {{"printf -v {} x"}, "name a shell variable"},
           {{"[[ -v {} ]]"}, "name a shell variable"},
           {{"x={}; echo ${!x}"}, "name a shell variable"},
           {{"echo ${x{}}"}, "name a shell variable"},
           {{"declare -a x={}"}, "array"},
           {{"x=(a); declare x={}"}, "array"},
           {{"x={}; echo ${x@P}"}, "@P"},
           {{"PS4={}; set -x; true"}, "PS4"},
           {{"echo >& {}"}, "2>&1"},
           {{"echo {1..{}}"}, "seq"},
           {{"x={}; echo $(( ${x%.txt} ))"}, "expr"},
       }) {
    const std::string complaint = Task{words, {"a"}}.complaint();
    EXPECT_TRUE(contains(complaint, "refused") && contains(complaint, named))
        << testing::PrintToString(words) << ": " << complaint;
  }
}

TEST(Refusals, SpareCommandsThatOnlyLookAlike) {
  for (const Strings& words : std::vector<Strings>{
           {"eval \"$(conda shell.bash hook)\"; gzip {}"},
           {"tidy() { rm {}; }; trap tidy EXIT"},
           {"t=$(mktemp); trap 'rm $t' EXIT; sort {} > $t"},
           {"ssh host \"gzip $(printf %q {})\""},
           {"find {} -exec sh -c 'wc -l \"$1\"' sh {{}} \\;"},
           {"ls {} | xargs -I@ wc -l @"},
           {"n=$(stat -c %s {}); sh -c \"echo $n\""},
           {"echo {} > $log; bash $script {}"},
           {"printf 'wc %q' {} > j.sh; bash j.sh"},
           {"ssh host 'cat > copy' < {}"},
           {"ssh", "-i", "{}.key", "{}", "echo", "{#}"},
           {"grep", "ssh", "{}"},
           {"./parallel", "{}"},
           {"timeout", "5", "./probe", "watch", "{}"},
           {"echo", "sh", "-c", "{}"},
           {"flock", "-n", "lock", "gzip", "-c", "{}"},
           {"sbatch", "job.sh", "{}"},
           {"bash", "-e", "{}"},
           {"bash", "job.sh", "-c", "{}"},
           {"source {}; cat {} | sh"},
           {"python3", "-c", "print('{}')"},
           {"posse run -k echo {} {{}} ::: a"},
           {"posse run 'echo {{}}' ::: {}"},
           {"sh", "-c", "this is ( not for us to judge", "sh", "{}"},
       }) {
    EXPECT_EQ(Task({words, {"a"}}).complaint(), "") << testing::PrintToString(words);
  }
}

TEST(Refusals, AShellOfAnotherFamilyTakesNoInputs) {
  EXPECT_TRUE(contains(Task{{"echo {}"}, {"a"}, {""}, "fish"}.complaint(), "fish FILE {}"));
  EXPECT_EQ(Task({{"echo (date) {#}"}, {}, {}, "fish"}).arguments(),
            Strings({"fish", "-c", "echo (date) 7"}));
}

TEST(Refusals, ASyntaxErrorIsReportedWithItsLine) {
  for (const char* script : {"true\necho 'a", "true\necho \"a", "true\necho $(a", "true\necho `a",
                             "true\nif a; then b", "true\na | | b", "true\na )", "true\ncat |"}) {
    EXPECT_TRUE(contains(Task{{script}}.complaint(), "syntax error on line 2")) << script;
  }
}

class Programs : public testing::Test {
 protected:
  void SetUp() override { unsetenv("BASH_ENV"); }
};

TEST_F(Programs, AreThoseThatEveryTaskIsSureToNeed) {
  for (const auto& [words, programs] : std::vector<std::pair<Strings, Strings>>{
           {{"gzip", "{}"}, {"gzip"}},
           {{"{}"}, {}},
           {{"./run-{}", "x"}, {}},
           {{"A=1 'zcat' {} | ./count | sort"}, {"bash", "zcat", "./count", "sort"}},
           {{"echo start; mkdir -p out; tool {}"}, {"bash", "mkdir", "tool"}},
           {{"mkdir -p out && tool {}"}, {"bash", "mkdir", "tool"}},
           {{"cd /tmp && tool {} | ./other"}, {"bash", "tool"}},
           {{"export A=1; nice -n 5 tool {}"}, {"bash", "nice", "tool"}},
           {{"sh", "-ec", "tool {}"}, {"sh", "tool"}},
           {{"env", "A={}", "timeout", "-k", "1", "5", "tool"}, {"env", "timeout", "tool"}},
           {{"env", "PATH=/opt", "tool"}, {"env"}},
           {{"env", "-C", "sub", "./tool"}, {"env"}},
           {{"./env", "tool"}, {"./env"}},
           {{"bash", "-lc", "tool {}"}, {"bash"}},
           {{"BASH_ENV=x bash -c 'tool {}'"}, {"bash"}},
           {{"export $(cat .env); tool {}"}, {"bash"}},
           {{"test -e {} && tool; true"}, {"bash"}},
           {{"cd sub && tool {} || true"}, {"bash"}},
           {{"make {}; ./built"}, {"bash", "make"}},
           {{"first {} && second"}, {"bash", "first"}},
           {{"tool {} || fallback"}, {"bash"}},
           {{"if true; then tool {}; fi"}, {"bash"}},
           {{"cd sub; ./tool {}"}, {"bash"}},
           {{". ./env; tool {}"}, {"bash"}},
           {{"module load x; tool {}"}, {"bash"}},
           {{"PATH=/opt; tool {}"}, {"bash"}},
           {{"PATH=/opt tool {}"}, {"bash"}},
           {{"export PATH=/opt; tool {}"}, {"bash"}},
           {{"tool() { true; }; tool {}"}, {"bash"}},
           {{"test -e {} && exit; tool"}, {"bash"}},
           {{"~/tool {} | $tool | ./t*"}, {"bash"}},
       }) {
    EXPECT_EQ(Task({words, {"a"}}).compile().programs(), programs) << words[0];
  }
}

TEST_F(Programs, LeaveOutExportedFunctions) {
  setenv("BASH_FUNC_exported%%", "() { true; }", 1);
  EXPECT_EQ(Task({{"exported {}"}, {"a"}}).compile().programs(), Strings{"bash"});
  unsetenv("BASH_FUNC_exported%%");
}

TEST(SimpleCommands, NameThePlainVariablesInTheirWords) {
  using namespace std::string_literals;
  EXPECT_EQ(Task({{"~/a \"${B}\"/c $D ${E%x} {}"}, {"a"}}).compile().simple_commands(),
            std::vector<Strings>({{"\0HOME\0/a"s, "\0B\0/c"s, "\0D\0"s}}));
}

TEST(SimpleCommands, HoldFixedWordsWithoutQuotesOrRedirections) {
  const Task task{{R"(python3 "my job.py" {} >log 2>&1 | $(tool) -v; sh -c './inner {} x')"},
                  {"a"}};
  EXPECT_EQ(task.compile().simple_commands(),
            std::vector<Strings>(
                {{"python3", "my job.py"}, {"tool"}, {"", "-v"}, {"sh", "-c"}, {"./inner", "x"}}));
  EXPECT_EQ(Task({{"{}", "job.py"}, {"a"}}).compile().simple_commands(),
            std::vector<Strings>({{"", "job.py"}}));
}

}  // namespace
}  // namespace posse::formats::test
