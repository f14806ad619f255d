// The only unit that includes CLI11, which is slow to compile.

#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "cli/stream.hpp"
#include "formats/units.hpp"

namespace posse::cli {
namespace {

using formats::Source;
using Words = std::vector<std::string>;

constexpr std::uint64_t kMaxSlots = 100'000;

constexpr const char* kRunFooter =
    R"(Inputs come after ::: or from the lines of FILE, of standard input, or from --array and --table.
Several sources give their product; :::+ and ::::+ pair a source with the one before it.
In COMMAND, {} is the input, {.} drops its extension, {/} its folder, {//} its name, and {/.} both
folder and extension. {#} is the task's number, {1} the first source, {name} a table's column.
With none of these, the input is appended. A COMMAND of one quoted word runs in bash.

Examples:
  posse run -- gzip -9 {} ::: *.fastq
  posse run --array 1-1000000 ./sim {}
  posse run --table sweep.csv 'python fit.py --rate {rate} > fit-{#}.txt')";

std::uint64_t parse_count(const std::string& text, std::uint64_t least, std::uint64_t most) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size() || count < least || count > most) {
    throw bad_input("'" + text + "' is not a whole number from " + std::to_string(least) + " to " +
                    std::to_string(most));
  }
  return count;
}

std::uint64_t parse_memory(const std::string& text) {
  const std::uint64_t bytes = formats::parse_size(text);
  // Batch systems read a bare number as megabytes, and no process fits in less than one.
  if (bytes > 0 && bytes < 1 << 20) {
    throw bad_input("'" + text + "' is less than 1M; give a unit, as in 512M or 4G");
  }
  return bytes;
}

/// Adds an option whose value `take` reads, each time it is given.
void add_value(CLI::App& app, const std::string& names, const char* type, const char* help,
               const std::function<void(const std::string&)>& take) {
  const std::string name = names.substr(names.rfind("--"));
  const auto each = [=](const CLI::results_t& values) {
    try {
      for (const std::string& value : values) take(value);
    } catch (const Error& error) {
      throw bad_input(name + ": " + error.what());
    }
    return true;
  };
  app.add_option(names, each, help)
      ->type_name(type)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void add_common(CLI::App& app, Arguments& a) {
  add_value(app, "--dir", "DIR", "The state folder (else $POSSE_DIR, else $XDG_STATE_HOME/posse)",
            [&](const std::string& text) { a.dir = text; });
}

void add_tuning(CLI::App& app, Arguments& a) {
  Tuning& t = a.tuning;
  add_value(app, "-j,--jobs", "N", "Tasks at once (default: one per CPU)",
            [&](const std::string& text) { t.slots = parse_count(text, 1, kMaxSlots); });
  app.add_flag("-k,--keep-order", t.keep_order, "Show output in the order of the inputs");
  app.add_flag("--tag", t.tag, "Start each line of output with the task's input");
  add_value(app, "--retries", "N", "Further attempts for a task that fails",
            [&](const std::string& text) { t.retries = parse_count(text, 0, 10'000); });
  add_value(app, "--timeout", "TIME", "End a task that runs longer: 250ms, 90s, 2h, 1:30:00",
            [&](const std::string& text) { t.timeout = formats::parse_duration(text); });
  add_value(app, "--mem", "SIZE", "Memory that each task needs and may use: 512M, 4G",
            [&](const std::string& text) { t.memory_bytes = parse_memory(text); });
  add_value(app, "--max-fails", "N", "Start no more tasks once N have failed (0: never stop)",
            [&](const std::string& text) { t.max_fails = parse_count(text, 0, core::kMaxTasks); });
  app.add_flag("--no-rerun", t.no_rerun, "Fail a task whose fate is unknown after a crash");
  app.add_flag("-q,--quiet", a.quiet, "No progress bar, and no summary if all goes well");
}

void add_run(CLI::App& run, Arguments& a) {
  add_value(run, "--array", "RANGE", "A number per task: 1-1000, 0-99:3, 1,5,10-20",
            [&](const std::string& text) {
              a.sources.push_back({Source::Kind::Array, {text}});
            });
  add_value(run, "--table", "FILE", "A CSV or TSV row per task, with its columns as {name}",
            [&](const std::string& text) {
              a.sources.push_back({Source::Kind::Table, {text}});
            });
  run.add_flag("-0,--null", a.null_separated, "Inputs end with NUL instead of a newline");
  add_tuning(run, a);
  run.add_flag("--dry-run", a.dry_run, "Print the commands and run nothing");
  run.add_flag("--resume", a.resume, "Go on with the last run of this command in this folder");
  run.add_flag("--force", a.force, "Resume although a program has changed, or another host has it");
  add_value(run, "--env", "NAME[=VALUE]", "Set or pass on a variable",
            [&](const std::string& text) { a.environment.push_back(text); });
  add_value(run, "--shell", "SH", "The shell for a command of one word (default: bash)",
            [&](const std::string& text) { a.shell = text; });
  add_value(run, "--spool", "DIR", "Keep the output under DIR instead of the state folder",
            [&](const std::string& text) { a.spool = text; });
  run.add_flag("--local")->description("Run on this machine alone (the default)");
  const auto formatter = std::make_shared<CLI::Formatter>();
  formatter->label("OPTIONS", "OPTIONS] [--] COMMAND... [::: ARG...]... [:::: FILE...");
  run.formatter(formatter);
  run.footer(kRunFooter);
}

void define(CLI::App& app, Arguments& a) {
  add_common(app, a);
  app.set_version_flag("--version", "posse " POSSE_VERSION);
  app.footer("`posse VERB --help` tells more. JOB is a job's number, or `last`.");
  const auto verb = [&](const char* name, const char* help, const char* json) -> CLI::App& {
    CLI::App& sub = *app.add_subcommand(name, help);
    sub.footer("");
    add_common(sub, a);
    sub.add_flag("--json", a.json, json);
    return sub;
  };
  const auto target = [&](CLI::App& sub, bool task, bool required) {
    const std::string help = std::string(task ? "A job, or one task as JOB.TASK" : "A job") +
                             (required ? "" : " (default: the last job)");
    return sub.add_option("JOB", a.targets, help)
        ->type_name("")
        ->required(required)
        ->expected(1)
        ->allow_extra_args(false);
  };
  constexpr const char* kLines = "Print JSON Lines";
  constexpr const char* kStatus = "Print the job's status as JSON, and no output of tasks";

  add_run(verb("run", "Run a command once per input, and show its output", kStatus), a);
  verb("jobs", "List the jobs", kLines);
  target(verb("status", "Count a job's tasks by state", "Print JSON"), /*task=*/false,
         /*required=*/false);

  CLI::App& tasks = verb("tasks", "List a job's tasks", kLines);
  target(tasks, /*task=*/true, /*required=*/false);
  tasks.add_option("--state", a.state, "Only the tasks in this state")
      ->check(CLI::IsMember({"waiting", "running", "succeeded", "failed", "cancelled"}));

  CLI::App& log = verb("log", "Print the stored output of a job or a task", kLines);
  target(log, /*task=*/true, /*required=*/false);
  log.add_flag("--tag", a.tuning.tag, "Start each line with the task's input");
  add_value(log, "--attempt", "N", "An earlier attempt instead of the last",
            [&](const std::string& text) { a.attempt = parse_count(text, 1, UINT32_MAX); });

  CLI::App& results = verb("results", "Tabulate a job's inputs and output, a row per task", kLines);
  target(results, /*task=*/false, /*required=*/false);
  results.add_flag("--csv", a.csv, "Print CSV")->excludes("--json");

  target(verb("cancel", "Stop a job or one task", "Print the job's status as JSON"), /*task=*/true,
         /*required=*/true);

  CLI::App& retry = verb("retry", "Run again what has not succeeded in a job", kStatus);
  target(retry, /*task=*/false, /*required=*/true);
  add_tuning(retry, a);
  retry.add_flag("--force", a.force, "Take the job over from a dead run on another host");

  verb("forget", "Delete jobs with their output", kLines)
      .add_option("JOB", a.targets, "Numbers, or ranges such as 3-40")
      ->type_name("")
      ->required();
  app.require_subcommand(0, 1);
}

bool is_separator(const std::string& word) {
  return word == ":::" || word == ":::+" || word == "::::" || word == "::::+";
}

/// Whether the word after this option is its value.
bool takes_next(const CLI::App& app, const std::string& word) {
  const auto has_value = [&](const std::string& name) {
    const CLI::Option* option = app.get_option_no_throw(name);
    return option != nullptr && option->get_items_expected_min() > 0;
  };
  if (word.starts_with("--")) return has_value(word);
  for (std::size_t i = 1; i < word.size(); ++i) {
    if (has_value({'-', word[i]})) return i + 1 == word.size();
  }
  return false;
}

/// The first word from `at` on that is neither an option of `app` nor an option's value.
Words::iterator skip_options(const CLI::App& app, Words::iterator at, Words::iterator end) {
  for (; at != end && at->size() > 1 && at->starts_with('-') && *at != "--"; ++at) {
    if (takes_next(app, *at) && at + 1 != end) ++at;
  }
  return at;
}

void split_command(Words::iterator at, Words::iterator end, Arguments& a) {
  if (at != end && *at == "--") ++at;
  a.command.assign(at, std::find_if(at, end, is_separator));
  for (at += std::ssize(a.command); at != end;) {
    const std::string& separator = *at++;
    const Words words(at, std::find_if(at, end, is_separator));
    at += std::ssize(words);
    const bool linked = separator.ends_with('+');
    if (linked && a.sources.empty()) throw bad_input(separator + " needs a source before it");
    if (!separator.starts_with("::::")) {
      a.sources.push_back({Source::Kind::List, words, linked});
      continue;
    }
    if (words.empty()) throw bad_input(separator + " needs a file after it");
    for (const std::string& file : words)
      a.sources.push_back({Source::Kind::Lines, {file}, linked});
  }
}

}  // namespace

std::optional<Arguments> parse_arguments(Words words) {
  Arguments a;
  CLI::App app("Posse runs many commands at once, as fast as they can start, and loses none.",
               "posse");
  define(app, a);

  // A command is the user's own text, so CLI11 never sees it.
  Words command;
  const auto verb = skip_options(app, words.begin(), words.end());
  if (verb != words.end()) a.verb = *verb;
  if (a.verb == "help") {
    words.erase(verb);
    words.emplace_back("--help");
  } else if (a.verb == "run") {
    a.typed.assign(verb + 1, words.end());
    const auto first = skip_options(*app.get_subcommand("run"), verb + 1, words.end());
    command.assign(first, words.end());
    words.erase(first, words.end());
  } else if (!a.verb.empty() &&
             app.get_subcommands([&](CLI::App* sub) { return sub->check_name(a.verb); }).empty()) {
    throw bad_input("'" + a.verb + "' is not a verb; `posse --help` lists them");
  }

  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::Success& done) {
    app.exit(done);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw bad_input(std::string(error.what()) + "; see `posse " + a.verb +
                    (a.verb.empty() ? "" : " ") + "--help`");
  }
  if (a.verb.empty()) throw bad_input("what is to be done?\n\n" + app.help());
  split_command(command.begin(), command.end(), a);
  for (const Source& source : a.sources) {
    for (const std::string& word : source.words) {
      if (word.starts_with("--") &&
          app.get_subcommand("run")->get_option_no_throw(word) != nullptr) {
        say(word + " is taken as an input here; options go before the command");
      }
    }
  }
  return a;
}

}  // namespace posse::cli
