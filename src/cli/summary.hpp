#pragma once

#include <string>

#include "cli/verbs.hpp"
#include "client/run.hpp"

namespace posse::cli {

/// The closing lines of a run: what happened, to which tasks, and what to do about it.
[[nodiscard]] std::string summary(const Arguments& arguments, const client::RunReport& report,
                                  Exit exit, core::Duration elapsed);

}  // namespace posse::cli
