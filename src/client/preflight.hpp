#pragma once

// What can be found out about a command before any task runs.

#include <string>
#include <vector>

#include "core/job.hpp"

namespace posse::client {

/// This process's environment, less what belongs to the login, with `overrides` applied:
/// NAME=VALUE sets a variable, and NAME alone keeps one that would have been left out.
[[nodiscard]] std::vector<std::string> task_environment(const std::vector<std::string>& overrides);

/// Throws `Error` (bad input) unless `program`, and the interpreter that it names, can be run.
void require_program(const std::string& program, const core::JobSpec& job);

/// Throws `Error` (bad input) if the command starts like `python fit.py` and there is no fit.py.
void require_script(const core::JobSpec& job);

/// Throws `Error` (bad input) if no task could ever fit on this machine.
void require_room(const core::Needs& needs);

/// The programs and scripts among the words of some simple commands. Data files are left out,
/// since the tasks themselves may change them.
[[nodiscard]] std::vector<core::Fingerprint> take_fingerprints(
    const std::vector<std::vector<std::string>>& commands, const core::JobSpec& job);

/// The name of a program or script of `before` that differs in `now`; else empty.
[[nodiscard]] std::string changed_program(const core::JobSpec& before, const core::JobSpec& now);

}  // namespace posse::client
