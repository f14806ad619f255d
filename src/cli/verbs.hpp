#pragma once

#include "cli/arguments.hpp"
#include "client/job.hpp"
#include "client/tasks.hpp"

namespace posse::cli {

enum class Exit : std::uint8_t {
  Success = 0,
  TaskFailed = 1,
  BadInput = 2,
  CannotStore = 3,
  Interrupted = 130,
  ReaderGone = 141,  ///< What a shell reports for any program whose pipe was closed.
};

[[nodiscard]] inline Exit exit_for(const Error& error) {
  return error.cause() == Error::Cause::BadInput ? Exit::BadInput : Exit::CannotStore;
}

Exit run_verb(const Arguments& arguments);
Exit jobs_verb(const Arguments& arguments);
Exit status_verb(const Arguments& arguments);
Exit tasks_verb(const Arguments& arguments);
Exit log_verb(const Arguments& arguments);
Exit results_verb(const Arguments& arguments);
Exit cancel_verb(const Arguments& arguments);
Exit retry_verb(const Arguments& arguments);
Exit forget_verb(const Arguments& arguments);

/// The job, and perhaps the task, that a JOB[.TASK] argument names.
struct Target {
  client::Job job;
  std::optional<core::TaskId> task;

  /// The job's description, after checking that the task exists and telling of any damage.
  wire::JobInfo info();
  [[nodiscard]] client::PageSource pages();
  [[nodiscard]] core::Range range() const {
    return task ? core::Range::only(*task) : core::kAllTasks;
  }
  /// Throws `Error` (bad input) if a task was named.
  void require_whole_job(const std::string& verb) const;
};

[[nodiscard]] Target find_target(const Arguments& arguments, const std::string& text);
/// The target of a verb that takes one.
[[nodiscard]] Target find_target(const Arguments& arguments);

/// How much delivered output is kept.
[[nodiscard]] std::uint64_t keep_bytes();

/// "posse VERB", with the `--dir` that was given, for hints.
[[nodiscard]] std::string hint(const Arguments& arguments, const std::string& verb);

}  // namespace posse::cli
