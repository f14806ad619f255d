#include "cli/stream.hpp"
#include "cli/text.hpp"
#include "cli/verbs.hpp"

namespace posse::cli {

Exit forget_verb(const Arguments& arguments) {
  // All names are read first, so that a slip in one deletes nothing, and "last" means one job.
  std::vector<core::JobId> jobs;
  for (std::size_t i = 0; i < arguments.targets.size(); ++i) {
    const Target target = find_target(arguments, i);
    target.require_whole_job("forget");
    jobs.push_back(target.job.id());
  }
  Exit exit = Exit::Success;
  for (const core::JobId job : jobs) {
    try {
      client::Job(store::StateFolder(arguments.dir), job, say).forget();
    } catch (const Error& error) {
      say(error.what());
      exit = exit_for(error);
      continue;
    }
    if (arguments.json) {
      print_line(JsonObject().number("job", core::number(job)).text("state", "forgotten").str());
    }
  }
  return exit;
}

}  // namespace posse::cli
