#include <fmt/core.h>

#include "cli/stream.hpp"
#include "cli/text.hpp"
#include "cli/verbs.hpp"

namespace posse::cli {

Exit cancel_verb(const Arguments& arguments) {
  Target target = find_target(arguments);
  const wire::Tally before = target.info().tally;
  const std::uint64_t job = core::number(target.job.id());
  const bool unfinished =
      before.live || (!target.task && client::state_of(before) == client::JobState::Interrupted);
  if (!unfinished) {
    say(fmt::format("job {} is not running, so there is nothing to cancel", job));
  } else if (target.task) {
    target.job.cancel(*target.task);
    client::for_each_task(target.pages(), {.range = target.range()}, [&](const auto& task) {
      const bool in_time = task.verdict() == nullptr || task.state == core::TaskState::Cancelled;
      say(fmt::format("task {}.{} {}", job, task.task,
                      in_time ? "cancelled" : "had already " + std::string(name_of(task.state))));
      return true;
    });
  } else {
    target.job.cancel();
    say(fmt::format("job {} cancelled: {}", job, counts_text(target.job.info().tally)));
  }
  if (arguments.json) print_line(status_json(target.job.info()).str());
  return Exit::Success;
}

}  // namespace posse::cli
