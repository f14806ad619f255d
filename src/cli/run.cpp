#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "base/machine.hpp"
#include "cli/attend.hpp"
#include "cli/dry_run.hpp"
#include "cli/signals.hpp"
#include "cli/stream.hpp"
#include "cli/text.hpp"
#include "client/preflight.hpp"

namespace posse::cli {
namespace {

bool standard_input_is_a_source() {
  struct stat input {};
  struct stat null {};
  if (::isatty(STDIN_FILENO) || ::fstat(STDIN_FILENO, &input) != 0) return false;
  return !S_ISCHR(input.st_mode) || ::stat("/dev/null", &null) != 0 ||
         input.st_rdev != null.st_rdev;
}

/// Where each of a stored job's columns is among `columns`, if all are there by name.
std::optional<std::vector<std::size_t>> find_columns(const std::vector<std::string>& stored,
                                                     const std::vector<std::string>& columns) {
  std::vector<std::size_t> places;
  for (const std::string& name : stored) {
    places.push_back(std::ranges::find(columns, name) - columns.begin());
    if (name.empty() || places.back() == columns.size()) return std::nullopt;
  }
  return places.empty() ? std::nullopt : std::optional(places);
}

core::Inputs select_columns(const core::Inputs& inputs, const std::vector<std::size_t>& places) {
  core::Inputs selected{.columns = static_cast<std::uint32_t>(places.size())};
  std::vector<std::string_view> values(places.size());
  for (core::RowCursor rows(inputs); !rows.done(); selected.append(values)) {
    const auto row = rows.next();
    std::ranges::transform(places, values.begin(), [&](std::size_t place) { return row[place]; });
  }
  return selected;
}

/// The first inputs are read at once, so that what is wrong with them is told before a job exists.
/// Empty if there are none.
client::InputSource read_inputs(formats::InputReader& reader, const core::Command& command,
                                const std::optional<std::vector<std::size_t>>& places) {
  const auto next = [&reader, places] {
    std::optional<core::Inputs> inputs = reader.next();
    return inputs && places ? select_columns(*inputs, *places) : inputs;
  };
  // Not for a pipe, where it is chance how much has come. The numbers of an array are all alike.
  const bool check = reader.size() && !command.integers.empty();
  std::optional<core::Inputs> first = next();
  if (!first) return {};
  for (core::RowCursor rows(*first);
       check && !rows.done() && (first->step == 0 || rows.index() == 0);) {
    const std::string why = core::refusal(command, {rows.next(), 1, 1});
    if (!why.empty()) throw bad_input(fmt::format("input {}: {}", rows.index(), printable(why)));
  }
  return [next, first = std::move(first)]() mutable {
    return first ? std::exchange(first, std::nullopt) : next();
  };
}

/// A table with no header would lose its first row, and only a column's name shows that it has one.
void note_unused_header(const core::Origin& origin) {
  std::vector<std::string> names = origin.columns;
  std::erase(names, "");
  const std::string command = quoted(origin.words);
  const auto used = [&](const std::string& name) {
    return ::strcasestr(command.c_str(), ("{" + name).c_str()) != nullptr;
  };
  if (names.empty() || std::ranges::any_of(names, used)) return;
  say("the table's header is not run as a task: " + printable(quoted(names), 80));
}

/// The run to go on with. Its label is enough here; its store is opened, or repaired, later.
std::pair<core::JobId, core::SharedSpec> find_earlier(const Arguments& arguments,
                                                      const core::JobSpec& spec) {
  const auto earlier = client::find_last_run(store::StateFolder(arguments.dir), spec, say);
  if (!earlier) {
    throw bad_input(fmt::format("nothing to resume: no earlier run of `{}` in {}",
                                printable(quoted(spec.origin.words), 200), printable(spec.folder)));
  }
  return *earlier;
}

void require_same_job(const Arguments& arguments, core::JobId job, const core::JobSpec& before,
                      const core::JobSpec& now) {
  if (before.origin.columns != now.origin.columns) {
    const auto list = [](const std::vector<std::string>& columns) {
      const bool named = std::ranges::any_of(columns, [](auto& name) { return !name.empty(); });
      return named ? "the columns " + quoted(columns) : count_of(columns.size(), "input source");
    };
    throw bad_input(fmt::format("cannot resume job {}: it had {}, and this run has {}",
                                core::number(job), printable(list(before.origin.columns)),
                                printable(list(now.origin.columns))));
  }
  const std::string changed = client::changed_program(before, now);
  if (!changed.empty() && !arguments.force) {
    throw bad_input(fmt::format(
        "cannot resume job {}: {} has changed since; add --force to go on with it as it is now",
        core::number(job), printable(changed)));
  }
  if (!arguments.spool.empty() && !before.spool.starts_with(absolute_path(arguments.spool))) {
    say(fmt::format("job {} keeps its output where it began to", core::number(job)));
  }
}

}  // namespace

Exit run_verb(const Arguments& arguments) {
  if (arguments.command.empty())
    throw bad_input("there is no command to run; see `posse run --help`");
  client::Interrupt interrupt;
  client::RunPlan plan{.spool_under = arguments.spool};
  core::JobSpec& spec = plan.spec;
  spec.folder = current_folder();
  spec.origin.words = arguments.command;
  spec.origin.shell = arguments.shell;
  std::vector<std::string> overrides = arguments.environment;
  if (!arguments.dir.empty() || !variable("POSSE_DIR").empty()) {
    // So that a run inside a task is found where this one is, whatever folder the task is in.
    overrides.insert(overrides.begin(), "POSSE_DIR=" + store::StateFolder(arguments.dir).path());
  }
  spec.environment = client::task_environment(overrides);
  tune(arguments.tuning, spec);

  core::SharedSpec before;
  if (arguments.resume) {
    std::tie(plan.job, before) = find_earlier(arguments, spec);
    spec.spool = before->spool;
    spec.limits.no_rerun |= before->limits.no_rerun;
  }

  std::vector<formats::Source> sources = arguments.sources;
  if (sources.empty() && standard_input_is_a_source()) {
    sources.push_back({formats::Source::Kind::Lines, {"-"}});
  }
  formats::InputReader reader(sources, {arguments.null_separated, interrupt.input_fd(), say});
  const bool stored_inputs = before && sources.empty() && !before->origin.columns.empty();
  // A table may since have had its columns moved, or gained one for notes.
  const auto places = before && before->origin.columns != reader.columns()
                          ? find_columns(before->origin.columns, reader.columns())
                          : std::nullopt;
  spec.origin.columns = stored_inputs || places ? before->origin.columns : reader.columns();

  const formats::CompiledCommand command({spec.origin.words, spec.origin.columns, arguments.shell});
  spec.command = command.command();
  if (!arguments.quiet && !before) note_unused_header(spec.origin);
  try {
    prepare(command, spec);
  } catch (const Error& error) {
    // The commands may be meant for another machine.
    if (!arguments.dry_run || before) throw;
    say(error.what());
  }
  if (before) require_same_job(arguments, *plan.job, *before, spec);

  if (!stored_inputs) {
    plan.inputs = read_inputs(reader, command.command(), places);
    plan.size = reader.size();
    if (!plan.inputs) {
      say("no inputs, so there is nothing to run");
      if (arguments.json && !arguments.dry_run) {
        print_line(status_json(std::nullopt, {.inputs_complete = true}).str());
      }
      return Exit::Success;
    }
  }
  if (arguments.dry_run) return dry_run(arguments, plan, command);
  const SignalRelay relay(interrupt);
  return attend(arguments, std::move(plan), interrupt);
}

}  // namespace posse::cli
