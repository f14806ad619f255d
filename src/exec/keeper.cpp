#include "exec/keeper.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "exec/attempt.hpp"
#include "exec/process_tree.hpp"

namespace posse::exec {
namespace {

constexpr std::size_t kMaxDetailBytes = 1024;

/// Tasks inherit this, so the kernel takes the largest of them before anything else of the user's.
/// The keeper itself is too small to be chosen while a task is to blame.
void volunteer_for_memory_kills() {
  const Fd score(::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  [[maybe_unused]] const ssize_t written = ::write(score.get(), "1000", 4);
}

std::optional<core::Result> attempt(Post& post, const StartJournal& journal,
                                    const wire::Shift& shift, const core::TaskValues& values) {
  const core::TaskId task = values.task;
  core::Claim started = shift.tasks.lease;
  started.range.end = task + 1;
  try {
    if (!post.persist(task, [&] { journal.write(shift.cell, started); })) {
      return core::Result{.task = task, .outcome = core::Outcome::Halted};
    }
    if (auto result = run_attempt(post, values, shift.tasks.attempt)) return result;
    started.range.end = task;
    journal.write(shift.cell, started);
    return std::nullopt;
  } catch (const Error& error) {
    if (error.cause() == Error::Cause::Unreachable) throw;
    return core::Result{
        .task = task, .outcome = core::Outcome::NotStarted, .code = 126, .detail = error.what()};
  }
}

/// Returns false if there is no room for a task's process. The keeper then gives up its own.
bool work(Post& post, const StartJournal& journal, const wire::Shift& shift) {
  const core::TaskId first = shift.tasks.lease.range.begin;
  core::TaskId task = first;
  // The first task is tried in any case, since the worker has announced its start.
  for (core::RowCursor rows(shift.tasks.inputs); !rows.done() && (task == first || !post.closing());
       ++task) {
    std::optional<core::Result> result =
        attempt(post, journal, shift, {rows.next(), task, post.duty().slot});
    if (!result && task == first) return false;
    if (!result) break;
    // It may quote an input, and is stored for each attempt.
    result->detail.resize(std::min(result->detail.size(), kMaxDetailBytes));
    post.add(std::move(*result));
  }
  post.report(task);
  return true;
}

}  // namespace

void keep(Fd socket, const StartJournal& journal) {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  volunteer_for_memory_kills();
  try {
    Post post(std::move(socket));
    while (work(post, journal, post.next_shift())) {
    }
  } catch (const Error&) {
    // No result can be recorded any more, and a resume may follow at once: no grace is given.
    if (::waitpid(-1, nullptr, WNOHANG | __WALL) >= 0) kill_descendants();
  }
}

}  // namespace posse::exec
