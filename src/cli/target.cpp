#include <fmt/core.h>

#include <charconv>

#include "base/machine.hpp"
#include "cli/stream.hpp"
#include "cli/verbs.hpp"
#include "formats/command_line.hpp"
#include "formats/units.hpp"
#include "store/retention.hpp"

namespace posse::cli {
namespace {

core::JobId last_job(const store::StateFolder& state) {
  const std::vector<core::JobId> jobs = state.jobs();
  if (jobs.empty()) throw bad_input("there are no jobs in " + state.path());
  return jobs.back();
}

}  // namespace

Target find_target(const Arguments& arguments) {
  return find_target(arguments, arguments.targets.empty() ? "last" : arguments.targets[0]);
}

Target find_target(const Arguments& arguments, const std::string& text) {
  const store::StateFolder state(arguments.dir);

  const auto number = [&](std::string_view digits) {
    std::uint64_t value = 0;
    const char* end = digits.data() + digits.size();
    if (std::from_chars(digits.data(), end, value).ptr != end || value == 0) {
      throw bad_input("'" + text +
                      "' names no job; write 12 for a job, or 12.3 for its third task");
    }
    return value;
  };
  const std::size_t dot = text.find('.');
  const std::string job = text.substr(0, dot);
  return {client::Job(state, job == "last" ? last_job(state) : core::JobId{number(job)}, say),
          dot == std::string::npos ? std::nullopt : std::optional(number(text.substr(dot + 1)))};
}

wire::JobInfo Target::info() {
  wire::JobInfo info = job.info();
  if (!info.damage.empty()) say(fmt::format("job {}: {}", core::number(job.id()), info.damage));
  if (task > info.tally.total) {
    throw bad_input(fmt::format("job {} has no task {}; its last is {}", core::number(job.id()),
                                *task, info.tally.total));
  }
  return info;
}

client::PageSource Target::pages() {
  return [this](const wire::GetTasks& request) { return job.tasks(request); };
}

void Target::require_whole_job(const std::string& verb) const {
  if (task) throw bad_input("`posse " + verb + "` takes a whole job, not one task");
}

std::uint64_t keep_bytes() {
  const std::string text = variable("POSSE_KEEP_OUTPUT");
  try {
    return text.empty() ? store::kDefaultKeepBytes : formats::parse_size(text);
  } catch (const Error& error) {
    throw bad_input(std::string("POSSE_KEEP_OUTPUT: ") + error.what());
  }
}

std::string hint(const Arguments& arguments, const std::string& verb) {
  return "posse " + verb +
         (arguments.dir.empty()
              ? ""
              : " --dir " + formats::shell_quote(store::StateFolder(arguments.dir).path()));
}

}  // namespace posse::cli
