#include "formats/shell_outline.hpp"

#include <fmt/format.h>

#include <csignal>

namespace posse::formats::shell {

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

}  // namespace posse::formats::shell
