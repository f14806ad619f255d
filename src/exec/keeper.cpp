#include "exec/keeper.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "exec/attempt.hpp"
#include "exec/process_tree.hpp"

namespace posse::exec {
namespace {

/// Tasks inherit this, so the kernel takes the largest of them before anything else of the user's.
/// The keeper itself is too small to be chosen while a task is to blame.
void volunteer_for_memory_kills() {
  const Fd score(::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  [[maybe_unused]] const ssize_t written = ::write(score.get(), "1000", 4);
}

void work(Post& post, const StartJournal& journal, const wire::Shift& shift) {
  core::Claim started = shift.tasks.lease;
  started.range.end = started.range.begin;
  // The first task always gets a result, since the worker has announced its start.
  for (core::RowCursor rows(shift.tasks.inputs);
       !rows.done() && (started.range.empty() || !post.closing());) {
    const core::TaskId task = started.range.end++;
    const core::TaskValues values{rows.next(), task, post.duty().slot};
    try {
      const bool noted = post.persist(task, [&] { journal.write(shift.cell, started); });
      post.add(noted ? run_attempt(post, values, shift.tasks.attempt)
                     : core::Result{.task = task, .outcome = core::Outcome::Halted});
    } catch (const Error& error) {
      if (error.cause() == Error::Cause::Unreachable) throw;
      post.add({.task = task,
                .outcome = core::Outcome::NotStarted,
                .code = 126,
                .detail = error.what()});
    }
  }
  post.report(started.range.end);
}

}  // namespace

void keep(Fd socket, const StartJournal& journal) {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  volunteer_for_memory_kills();
  try {
    Post post(std::move(socket));
    for (;;) work(post, journal, post.next_shift());
  } catch (const Error&) {
    // No result can be recorded any more, and a resume may follow at once: no grace is given.
    if (::waitpid(-1, nullptr, WNOHANG | __WALL) >= 0) kill_descendants();
  }
}

}  // namespace posse::exec
