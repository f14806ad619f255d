#pragma once

#include <chrono>

#include "base/file.hpp"
#include "exec/start_journal.hpp"

namespace posse::exec {

/// The time between TERM and KILL.
inline constexpr std::chrono::seconds kGrace{2};

/// The life of a keeper: the process that runs one slot's tasks. As a subreaper it owns all that a
/// task leaves behind, and it kills all of that at once when its worker is gone. Expects every
/// signal to be blocked.
void keep(Fd socket, const StartJournal& journal);

}  // namespace posse::exec
