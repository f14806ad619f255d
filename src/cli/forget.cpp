#include <algorithm>

#include "cli/stream.hpp"
#include "cli/text.hpp"
#include "cli/verbs.hpp"

namespace posse::cli {

Exit forget_verb(const Arguments& arguments) {
  // All names are read first, so that a slip in one deletes nothing, and "last" means one job.
  std::vector<core::JobId> jobs;
  const store::StateFolder state(arguments.dir);
  const auto job_named = [&](const std::string& text) {
    const Target target = find_target(arguments, text);
    target.require_whole_job("forget");
    return target.job.id();
  };
  for (const std::string& text : arguments.targets) {
    const std::size_t dash = text.find('-');
    if (dash == std::string::npos) {
      jobs.push_back(job_named(text));
      continue;
    }
    const core::JobId first = job_named(text.substr(0, dash));
    const core::JobId last = job_named(text.substr(dash + 1));
    const std::size_t before = jobs.size();
    std::ranges::copy_if(state.jobs(), std::back_inserter(jobs),
                         [&](core::JobId job) { return first <= job && job <= last; });
    if (jobs.size() == before) throw bad_input("there are no jobs " + text);
  }
  Exit exit = Exit::Success;
  for (const core::JobId job : jobs) {
    try {
      client::Job(state, job, say).forget();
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
