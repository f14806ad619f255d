#include <unistd.h>

#include "base/clock.hpp"
#include "cli/table.hpp"
#include "cli/text.hpp"
#include "cli/verbs.hpp"
#include "formats/units.hpp"

namespace posse::cli {
namespace {

using client::TaskView;
using core::Result;

/// The attempt that a task's row describes: the one that runs or that finished it, or an empty one.
const Result& attempt_of(const TaskView& task) {
  static const Result kNone{.outcome = core::Outcome::Lost};
  if (task.running != nullptr) return *task.running;
  return task.verdict() != nullptr ? task.verdict()->result : kNone;
}

bool measured(const Result& result) { return result.started != core::WallTime(); }

void add_measures(JsonObject& json, const Result& result, bool ended) {
  const bool known = ended && measured(result);
  json.text_or_null("node", result.node)
      .time("started", result.started)
      .time("finished", known ? result.started + result.elapsed : core::WallTime())
      .raw("cpu_seconds", known ? seconds(result.cpu) : "null")
      .number("memory_bytes", known ? std::optional(result.peak_bytes) : std::nullopt);
}

std::string json_row(const TaskView& task, const wire::Tally& job) {
  const Result& result = attempt_of(task);
  JsonObject json;
  json.number("task", task.task)
      .texts("inputs", task.inputs)
      .text("state", name_of(task.state))
      .number("exit_code", task.running ? std::nullopt : exit_code_of(result))
      .text_or_null("reason", reason_for(task, job))
      .number("attempts", task.attempts());
  add_measures(json, result, task.running == nullptr);

  std::string earlier;
  for (const wire::Record& record : task.records) {
    // A record with no lease is of a cancellation while the task waited.
    if (&record == task.verdict() || record.result.epoch == core::Epoch()) continue;
    JsonObject attempt;
    attempt.number("attempt", record.result.attempt)
        .number("exit_code", exit_code_of(record.result))
        .text_or_null("reason", reason_for(record.result));
    add_measures(attempt, record.result, true);
    earlier += (earlier.empty() ? "" : ", ") + attempt.str();
  }
  return json.raw("earlier", "[" + earlier + "]").str() + "\n";
}

std::vector<std::string> table_row(const TaskView& task, const wire::Tally& job) {
  const Result& result = attempt_of(task);
  const core::Duration time =
      task.running ? std::max(wall_now() - result.started, {}) : result.elapsed;
  return {std::to_string(task.task),
          std::string(name_of(task.state)),
          std::to_string(task.attempts()),
          measured(result) ? formats::format_duration(time) : "",
          result.peak_bytes > 0 ? formats::format_size(result.peak_bytes) : "",
          quoted(std::vector<std::string>(task.inputs.begin(), task.inputs.end())),
          reason_for(task, job)};
}

}  // namespace

Exit tasks_verb(const Arguments& arguments) {
  Target target = find_target(arguments);
  const wire::JobInfo job = target.info();
  Stream out(STDOUT_FILENO);
  Table table({"TASK", "STATE", "ATTEMPTS", "TIME", "MEMORY", "INPUTS", "REASON"});
  using Filter = wire::GetTasks::Filter;
  const wire::GetTasks request{job.job, target.range(),
                               arguments.state == "failed" ? Filter::Failed : Filter::All};
  client::for_each_task(target.pages(), request, [&](const TaskView& task) {
    if (!arguments.state.empty() && arguments.state != name_of(task.state)) return true;
    if (arguments.json) {
      out.write(json_row(task, job.tally));
    } else {
      table.add(table_row(task, job.tally));
    }
    return true;
  });
  out.flush();
  if (!arguments.json) table.finish();
  return Exit::Success;
}

}  // namespace posse::cli
