#include <fmt/core.h>

#include <filesystem>

#include "cli/attend.hpp"
#include "cli/signals.hpp"
#include "cli/stream.hpp"
#include "cli/text.hpp"

namespace posse::cli {

Exit retry_verb(const Arguments& arguments) {
  Target target = find_target(arguments);
  target.require_whole_job("retry");
  if (arguments.force) static_cast<void>(target.job.lock(true));
  const wire::JobInfo info = target.info();
  const std::uint64_t job = core::number(info.job);
  const auto finish = [&](const std::string& text) {
    say(text);
    if (arguments.json) print_line(status_json(target.job.info()).str());
    return Exit::Success;
  };

  if (info.tally.live) {
    if (arguments.tuning != Tuning{}) {
      throw bad_input(fmt::format(
          "job {} is running, so its options cannot change; retry it when it has ended", job));
    }
    if (const auto queued = target.job.retry_live()) {
      return finish(
          fmt::format("job {} is running; it will run {} again", job, count_of(*queued, "task")));
    }
  }

  client::RunPlan plan{.spec = *info.spec, .job = info.job, .insist = true};
  if (std::error_code ignored; !std::filesystem::is_directory(plan.spec.folder, ignored)) {
    throw bad_input(
        fmt::format("job {} ran in {}, which is gone", job, printable(plan.spec.folder)));
  }
  tune(arguments.tuning, plan.spec);
  // Mending the program is what usually comes before a retry, so a change is no error here.
  const core::Origin& origin = plan.spec.origin;
  prepare(formats::CompiledCommand({origin.words, origin.columns, origin.shell}), plan.spec);
  client::Interrupt interrupt;
  const SignalRelay relay(interrupt);
  return attend(arguments, std::move(plan), interrupt);
}

}  // namespace posse::cli
