#pragma once

// What `run` and `retry` share: showing a run as it goes, and summing it up.

#include "cli/verbs.hpp"
#include "client/run.hpp"
#include "formats/command_line.hpp"

namespace posse::cli {

/// Applies the options that were given.
void tune(const Tuning& tuning, core::JobSpec& spec);

/// Checks that the job can run here, and fingerprints its programs.
void prepare(const formats::CompiledCommand& command, core::JobSpec& spec);

/// Runs the plan in the foreground.
Exit attend(const Arguments& arguments, client::RunPlan plan, const client::Interrupt& interrupt);

}  // namespace posse::cli
