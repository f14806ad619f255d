#include <fmt/core.h>

#include "base/clock.hpp"
#include "cli/stream.hpp"
#include "cli/text.hpp"
#include "cli/verbs.hpp"
#include "formats/units.hpp"

namespace posse::cli {

Exit status_verb(const Arguments& arguments) {
  Target target = find_target(arguments);
  target.require_whole_job("status");
  const wire::JobInfo job = target.info();
  if (arguments.json) {
    print_line(status_json(job).str());
    return Exit::Success;
  }
  std::string time = local_time(job.created);
  if (job.tally.live) {
    time += ", " + formats::format_duration(std::max(wall_now() - job.created, {})) + " ago";
  } else if (job.finished != core::WallTime()) {
    time += "\nended    " + local_time(job.finished);
  }
  print_line(fmt::format(
      "job      {}\nstate    {}\ntasks    {}{}: {}\ncommand  {}\nfolder   {}\nstarted  {}",
      core::number(job.job), name_of(client::state_of(job.tally)), job.tally.total,
      job.tally.inputs_complete ? "" : " so far", counts_text(job.tally),
      printable(quoted(job.spec->origin.words)), printable(job.spec->folder), time));
  return Exit::Success;
}

}  // namespace posse::cli
