#pragma once

#include "cli/verbs.hpp"
#include "client/run.hpp"
#include "formats/command_line.hpp"

namespace posse::cli {

/// Prints the command of each task that the plan would run.
Exit dry_run(const Arguments& arguments, const client::RunPlan& plan,
             const formats::CompiledCommand& command);

}  // namespace posse::cli
