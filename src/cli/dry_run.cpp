#include "cli/dry_run.hpp"

#include <unistd.h>

#include "cli/stream.hpp"
#include "cli/text.hpp"

namespace posse::cli {

Exit dry_run(const Arguments& arguments, const client::RunPlan& plan,
             const formats::CompiledCommand& command) {
  Stream out(STDOUT_FILENO);
  const auto print = [&](core::TaskId task, std::span<const std::string_view> inputs) {
    const std::string text = command.preview({inputs, task, 1});
    out.write(
        arguments.json
            ? JsonObject().number("task", task).texts("inputs", inputs).text("command", text).str()
            : text);
    out.write("\n");
  };

  std::optional<client::Job> job;
  if (plan.job) job.emplace(store::StateFolder(arguments.dir), *plan.job, say);
  const client::PageSource pages = [&](const wire::GetTasks& ask) { return job->tasks(ask); };
  const auto print_unfinished = [&](core::Range tasks) {
    client::for_each_task(pages, {.range = tasks}, [&](const client::TaskView& task) {
      if (task.state != core::TaskState::Succeeded) print(task.task, task.inputs);
      return true;
    });
  };

  core::TaskId last = job ? job->info().tally.total : 0;
  client::InputMatcher matcher(pages, {}, last);
  if (!plan.inputs) print_unfinished(core::kAllTasks);
  for (std::optional<core::Inputs> inputs; plan.inputs && (inputs = plan.inputs()); out.flush()) {
    while (inputs->count > 0) {
      for (const auto& [known, fresh] : matcher.match(*inputs)) {
        print_unfinished(known);
        for (core::RowCursor rows(fresh); !rows.done();) print(++last, rows.next());
      }
    }
  }
  out.flush();
  return Exit::Success;
}

}  // namespace posse::cli
