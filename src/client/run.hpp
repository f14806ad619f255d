#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "client/feeder.hpp"
#include "client/review.hpp"
#include "store/state_folder.hpp"

namespace posse::client {

/// What a run shows as it goes. All calls come from the thread that called `run`.
class Audience {
 public:
  virtual ~Audience() = default;

  /// Tasks may start from now on. SIGTSTP to `keeper_group` holds them still, until SIGCONT.
  virtual void began(const wire::JobInfo& job, pid_t keeper_group) = 0;
  /// Shows the output of a page's records, and adds to `shown` the ticket of each that is out in
  /// full. It may stop short after an interrupt. Returns false if nobody reads any more.
  virtual bool show(const wire::Page& page, std::vector<std::uint64_t>& shown) = 0;
  virtual void progress(const wire::Tally& tally) = 0;
  /// All inputs have been read, and `skipped` of them had succeeded in an earlier run.
  virtual void inputs_ended(std::uint64_t skipped) = 0;
  virtual void notice(const std::string& text) = 0;
};

struct RunPlan {
  core::JobSpec spec;
  /// A stored job to go on with, whose description `spec` replaces.
  std::optional<core::JobId> job;
  /// May be empty for a stored job, which then has its own inputs.
  InputSource inputs;
  std::optional<std::uint64_t> size;  ///< The number of those, if it is known.
  /// A folder under which to keep a new job's output, instead of the state folder.
  std::string spool_under;
  std::uint64_t keep_bytes = 0;
  bool show_output = true;
  bool insist = false;  ///< See `wire::Reopen`.
  bool force = false;   ///< See `Job::lock`.
};

struct RunReport {
  wire::JobInfo job;
  Review review;

  bool reader_gone = false;
  bool input_failed = false;
};

/// Runs a job to its end on a pool of its own. Throws `Error` if it cannot be stored or shown; its
/// tasks are gone by then, and it can be resumed.
RunReport run(const store::StateFolder& state, RunPlan plan, Audience& audience,
              const Interrupt& interrupt);

}  // namespace posse::client
