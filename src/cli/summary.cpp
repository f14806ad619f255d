#include "cli/summary.hpp"

#include <fmt/core.h>

#include "cli/text.hpp"
#include "formats/units.hpp"

namespace posse::cli {
namespace {

using client::Review;

constexpr std::size_t kErrorLines = 3;
constexpr std::size_t kLineBytes = 200;
constexpr std::size_t kFewRanges = 20;

std::string task_name(const Review::Task& task) {
  const std::string inputs = printable(quoted(task.inputs), 80);
  return fmt::format("task {}{}", task.result.task,
                     inputs.empty() ? "" : " (input " + inputs + ")");
}

std::string last_lines(std::string_view text) {
  std::string lines;
  for (std::size_t count = 0; count < kErrorLines && !text.empty();) {
    const std::size_t start = text.rfind('\n') + 1;
    std::string_view line = text.substr(start);
    if (line.ends_with('\r')) line.remove_suffix(1);
    // A progress bar rewrites its line with carriage returns; its last state is what matters.
    if (std::ranges::count(line, '\r') > 1) line.remove_prefix(line.rfind('\r') + 1);
    if (!line.empty()) {
      lines.insert(0, "    | " + printable(line, kLineBytes) + "\n");
      ++count;
    }
    text = text.substr(0, start == 0 ? 0 : start - 1);
  }
  return lines;
}

/// "11-14, 20": the tasks of a group after those that are described.
std::string others(const Review::Group& group, std::size_t most_ranges) {
  const auto rest = group.tasks.find({group.first.back().result.task + 1, core::kAllTasks.end});
  std::string list;
  for (std::size_t i = 0; i < rest.size() && i < most_ranges; ++i) {
    const core::Range range = rest[i].range;
    list += fmt::format("{}{}", i == 0 ? "" : ", ", range.begin);
    if (range.size() > 1) list += fmt::format("-{}", range.end - 1);
  }
  return list + (group.partial || rest.size() > most_ranges ? ", ..." : "");
}

std::string failures(const Arguments& arguments, const client::RunReport& report) {
  const Review::Group& failed = report.review.failed;
  std::string text;
  for (const Review::Task& task : failed.first) {
    text += fmt::format(
        "  {} failed: {}{}\n{}", task_name(task), printable(reason_for(task.result), kLineBytes),
        task.result.attempt > 1 ? fmt::format(" (attempt {})", task.result.attempt) : std::string(),
        last_lines(task.result.last_errors));
  }
  if (report.job.tally.failed > failed.first.size() && !failed.first.empty()) {
    text += fmt::format("  and {} more: {}\n  To list them: {} {} --state failed\n",
                        report.job.tally.failed - failed.first.size(), others(failed, kFewRanges),
                        hint(arguments, "tasks"), core::number(report.job.job));
  }
  return text;
}

std::string repeats(const Review::Group& group, std::string_view heading, std::size_t most_ranges) {
  if (group.first.empty()) return {};
  std::string names;
  for (const Review::Task& task : group.first)
    names += (names.empty() ? "" : ", ") + task_name(task);
  if (const std::string rest = others(group, most_ranges); !rest.empty())
    names += ", tasks " + rest;
  return fmt::format("  {}: {}\n", heading, names);
}

std::string how_to_go_on(const Arguments& arguments, const wire::JobInfo& job, bool interrupted) {
  const std::string retry = fmt::format("{} {}", hint(arguments, "retry"), core::number(job.job));
  if (job.tally.inputs_complete && !interrupted) {
    const char* past = job.tally.stop == core::Stop::MaxFails && client::unfinished(job.tally) > 0
                           ? "  Add --max-fails 0 to go on past failures\n"
                           : "";
    return "  To rerun what did not succeed: " + retry + "\n" + past;
  }
  if (arguments.verb != "run") return "  To resume: " + retry + "\n";
  std::string command = "posse run ";
  if (!arguments.dir.empty() && quoted(arguments.typed).find("--dir") == std::string::npos) {
    command = hint(arguments, "run") + " ";
  }
  command += (arguments.resume ? "" : "--resume ") + quoted(arguments.typed);
  // Without its sources on the line, or with many of them, the command is not worth repeating.
  // One that sets variables may not be, since their values are secrets.
  const bool whole = arguments.environment.empty() && command.size() <= 300 &&
                     command == printable(command) &&
                     (!arguments.sources.empty() || job.spec->origin.columns.empty());
  return fmt::format("  To resume{}\n{}",
                     whole ? ": " + command : ", run the same command with --resume",
                     job.tally.inputs_complete ? "  or, from any folder: " + retry + "\n" : "");
}

std::string_view headline(const client::RunReport& report, Exit exit) {
  if (exit == Exit::Interrupted) return " interrupted";
  if (exit == Exit::ReaderGone) return " stopped, as its output was closed";
  if (report.input_failed) return " stopped at bad input";
  const wire::Tally& tally = report.job.tally;
  if (tally.stop == core::Stop::Cancelled) return " cancelled";
  const bool cut_short = client::unfinished(tally) > 0 || !tally.inputs_complete;
  return tally.stop == core::Stop::MaxFails && cut_short ? " stopped by --max-fails" : "";
}

}  // namespace

std::string summary(const Arguments& arguments, const client::RunReport& report, Exit exit,
                    core::Duration elapsed) {
  wire::Tally tally = report.job.tally;
  // Tasks that a resume left out are not this run's business.
  const bool ran_out = tally.ended && tally.stop == core::Stop::None;
  const std::uint64_t left_out = ran_out ? client::unfinished(tally) : 0;
  tally.total -= left_out;
  std::string text =
      fmt::format("posse: job {}{}: {} in {}\n", core::number(report.job.job),
                  headline(report, exit), counts_text(tally), formats::format_duration(elapsed));
  if (exit != Exit::Success) text += failures(arguments, report);
  text += repeats(report.review.restarted, "Started twice, after being cut short", SIZE_MAX);
  // Starting failed tasks again is all that a retry was asked to do.
  if (arguments.verb != "retry") {
    text += repeats(report.review.retried, "Started twice or more, after failing", kFewRanges);
  }
  if (ran_out && left_out + tally.left_out > 0) {
    text += fmt::format("  Left out: {} that had not succeeded, but had no input this time\n",
                        count_of(left_out + tally.left_out, "task"));
  }
  if (tally.strays > 0) {
    text += fmt::format(
        "  {} left processes running, which were killed; end a script with `wait` to let them "
        "finish\n",
        count_of(tally.strays, "task"));
  }
  const bool unread = ran_out && !tally.inputs_complete && !report.input_failed;
  if (unread) text += "  Not all inputs had been read; give them again, with --resume\n";
  if (exit == Exit::TaskFailed || (!unread && exit != Exit::Success && exit != Exit::CannotStore)) {
    text += how_to_go_on(arguments, report.job, exit != Exit::TaskFailed);
  }
  return text;
}

}  // namespace posse::cli
