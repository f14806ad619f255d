#include <fmt/core.h>

#include <filesystem>

#include "cli/table.hpp"
#include "cli/text.hpp"
#include "cli/verbs.hpp"

namespace posse::cli {

Exit jobs_verb(const Arguments& arguments) {
  const store::StateFolder state(arguments.dir);
  Table table({"JOB", "STATE", "TASKS", "SUCCEEDED", "FAILED", "STARTED", "FOLDER", "COMMAND"});
  for (const core::JobId id : state.jobs()) {
    const std::uint64_t job = core::number(id);
    try {
      const std::optional<wire::JobInfo> info = client::Job(state, id, say).find();
      if (!info) continue;
      if (!info->damage.empty()) say(fmt::format("job {}: {}", job, info->damage));
      if (arguments.json) {
        print_line(status_json(*info).str());
        continue;
      }
      const wire::Tally& tally = info->tally;
      table.add({std::to_string(job), std::string(name_of(client::state_of(tally))),
                 std::to_string(tally.total), std::to_string(tally.succeeded),
                 std::to_string(tally.failed), local_time(info->created),
                 std::filesystem::path(info->spec->folder).filename(),
                 printable(quoted(info->spec->origin.words), 80)});
    } catch (const Error& error) {
      // One job that cannot be read must not hide the others.
      const char* name = error.cause() == Error::Cause::Damaged ? "damaged" : "unreachable";
      say(error.what());
      if (arguments.json) {
        print_line(
            JsonObject().number("job", job).text("state", name).text("reason", error.what()).str());
      } else {
        table.add({std::to_string(job), name});
      }
    }
  }
  if (!arguments.json) table.finish();
  return Exit::Success;
}

}  // namespace posse::cli
