#include "formats/shell_outline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "formats/shell_names.hpp"

namespace posse::formats::shell {
namespace {

/// Commands that neither end the script nor change what a later name refers to.
constexpr std::string_view kHarmless =
    ": [ basename cat date dirname echo false hostname mkdir printf pwd set sleep test touch true";

bool is_set(const std::string& variable) { return std::getenv(variable.c_str()) != nullptr; }

}  // namespace

// `pipefail` cannot excuse a closed pipe, and a function that could would be missing wherever
// `export -f` takes a pipeline. So the check is inline: it adds no line, and forks only on failure.
void check_pipelines(const Outline& outline, Source& source) {
  constexpr int kClosedPipe = 128 + SIGPIPE;
  for (const Outline::Pipeline& pipeline : outline.pipelines) {
    std::string check = "; ((posse_status = 0";
    for (int stage = 0; stage < pipeline.stages; ++stage) {
      const std::string status = fmt::format("PIPESTATUS[{}]", stage);
      const bool last = stage + 1 == pipeline.stages;
      check += fmt::format(", {} && (posse_status = {})",
                           last ? status : fmt::format("{} % {}", status, kClosedPipe), status);
    }
    source.hide_before(pipeline.first, " { ");
    source.hide_after(pipeline.last, check + ", !posse_status)) || (exit $posse_status); } ");
  }
}

std::vector<std::string> certain_programs(const Outline& outline, const Analysis& analysis) {
  std::vector<std::string> programs;
  // A start-up file, such as that of a module system, may define any function.
  if (is_set("BASH_ENV") || analysis.functions.contains("command_not_found_handle"))
    return programs;

  const Outline::Step* disturber = nullptr;
  for (const Outline::Step& step : outline.steps) {
    // The stages of one pipeline start together, so none can provide for another.
    if (disturber != nullptr && !(disturber->certain && disturber->pipeline == step.pipeline))
      break;
    const std::string& name = step.program;
    const bool function = analysis.functions.contains(name) || listed("module ml", name) ||
                          is_set("BASH_FUNC_" + name + "%%") || is_set("BASH_FUNC_" + name + "()");
    if (step.certain && !name.empty() && !function && !is_builtin(name) &&
        std::ranges::find(programs, name) == programs.end()) {
      programs.push_back(name);
    }
    if (function || !listed(kHarmless, name)) disturber = &step;
  }
  return programs;
}

}  // namespace posse::formats::shell
