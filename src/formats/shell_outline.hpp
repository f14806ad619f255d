#pragma once

#include "formats/shell_parser.hpp"

namespace posse::formats::shell {

/// Makes each pipeline of a bash script fail if a stage does, unless a closed pipe stopped it.
void check_pipelines(const Outline& outline, Source& source);

}  // namespace posse::formats::shell
