#pragma once

#include <string>
#include <vector>

#include "formats/shell_parser.hpp"

namespace posse::formats::shell {

/// Makes each pipeline of a bash script fail if a stage does, unless a closed pipe stopped it.
void check_pipelines(const Outline& outline, Source& source);

/// The external programs that a script cannot do without. It errs on the side of leaving one out.
[[nodiscard]] std::vector<std::string> certain_programs(const Outline& outline,
                                                        const Analysis& analysis);

}  // namespace posse::formats::shell
