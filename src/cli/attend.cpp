#include "cli/attend.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "base/machine.hpp"
#include "cli/output_writer.hpp"
#include "cli/progress_bar.hpp"
#include "cli/signals.hpp"
#include "cli/summary.hpp"
#include "cli/text.hpp"
#include "client/preflight.hpp"

namespace posse::cli {
namespace {

bool same_file(int one, int other) {
  struct stat first {};
  struct stat second {};
  return ::fstat(one, &first) == 0 && ::fstat(other, &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

class Terminal final : public client::Audience {
 public:
  Terminal(const Arguments& arguments, std::optional<std::uint64_t> expected,
           const client::Interrupt& interrupt)
      : interrupt_(interrupt), resuming_(arguments.resume) {
    if (!arguments.quiet && ::isatty(STDERR_FILENO) && variable("TERM") != "dumb")
      bar_.emplace(expected);
  }

  void began(const wire::JobInfo& job, pid_t keeper_group) override {
    SignalRelay::suspend_with(keeper_group);
    job_ = job.job;
    writer_.emplace(job.spool, job.spec->origin.tag, &interrupt_);
    if (!job.damage.empty()) notice(fmt::format("job {}: {}", core::number(job.job), job.damage));
  }

  bool show(const wire::Page& page, std::vector<std::uint64_t>& shown) override {
    if (bar_) bar_->clear();
    client::PageInputs inputs(page);
    std::vector<std::uint64_t> buffered;
    const auto settle = [&] {
      writer_->flush();
      shown.insert(shown.end(), buffered.begin(), buffered.end());
      buffered.clear();
    };
    try {
      std::uint64_t bytes = 0;
      for (auto it = page.records.begin(); it != page.records.end() && !interrupt_.raised(); ++it) {
        if (write(it->result, inputs.row(it->result.task))) buffered.push_back(it->ticket);
        // What is cut off by an interrupt is shown again by a resume, so keep that little.
        if ((bytes += it->result.output_bytes()) < kBatchBytes) continue;
        bytes = 0;
        settle();
      }
      settle();
    } catch (const StreamEnded& end) {
      return !end.reader_gone;
    }
    return true;
  }

  void progress(const wire::Tally& tally) override {
    if (bar_) bar_->update(tally, open_line_);
  }

  void inputs_ended(std::uint64_t skipped) override {
    if (!resuming_) return;
    notice(fmt::format("resuming job {}: skipped {} that had already succeeded",
                       core::number(*job_), skipped));
  }

  void notice(const std::string& text) override {
    make_way();
    say(text);
  }

  /// Has what comes next on standard error start a line of its own.
  void make_way() {
    if (bar_) bar_->clear();
    if (std::exchange(open_line_, false)) print_error("\n");
  }

  [[nodiscard]] std::optional<core::JobId> job() const { return job_; }
  [[nodiscard]] bool met_damage() const { return met_damage_; }

 private:
  static constexpr std::uint64_t kBatchBytes = 48 << 10;

  bool write(const core::Result& result, std::span<const std::string_view> inputs) {
    try {
      writer_->write(result, inputs, result.started >= began_at_);
    } catch (const Error& error) {
      if (error.cause() != Error::Cause::Damaged) throw;
      notice(fmt::format("the output of task {} is lost: {}", result.task, error.what()));
      met_damage_ = true;
      return false;
    }
    if (streams_merge_) open_line_ = writer_->out().take_open_line().value_or(open_line_);
    open_line_ = writer_->err().take_open_line().value_or(open_line_);
    return true;
  }

  const client::Interrupt& interrupt_;
  const bool resuming_;
  const core::WallTime began_at_ = wall_now();
  const bool streams_merge_ = same_file(STDOUT_FILENO, STDERR_FILENO);
  bool open_line_ = false;
  std::optional<core::JobId> job_;
  std::optional<ProgressBar> bar_;
  std::optional<OutputWriter> writer_;
  bool met_damage_ = false;
};

Exit exit_for(const client::RunReport& report, const client::Interrupt& interrupt) {
  const wire::Tally& tally = report.job.tally;
  if (interrupt.raised()) return Exit::Interrupted;
  if (report.reader_gone) return Exit::ReaderGone;
  if (report.input_failed) return Exit::BadInput;
  const bool stopped =
      tally.stop != core::Stop::None && client::state_of(tally) != client::JobState::Succeeded;
  return tally.failed + tally.cancelled > tally.left_out || stopped ? Exit::TaskFailed
                                                                    : Exit::Success;
}

}  // namespace

void tune(const Tuning& tuning, core::JobSpec& spec) {
  spec.origin.slots = tuning.slots.value_or(spec.origin.slots);
  spec.origin.keep_order |= tuning.keep_order;
  spec.origin.tag |= tuning.tag;
  spec.needs.memory_bytes = tuning.memory_bytes.value_or(spec.needs.memory_bytes);
  spec.limits.retries = tuning.retries.value_or(spec.limits.retries);
  spec.limits.max_fails = tuning.max_fails.value_or(spec.limits.max_fails);
  spec.limits.timeout = tuning.timeout.value_or(spec.limits.timeout);
  spec.limits.no_rerun |= tuning.no_rerun;
}

void prepare(const formats::CompiledCommand& command, core::JobSpec& spec) {
  for (const std::string& program : command.programs()) client::require_program(program, spec);
  client::require_script(spec);
  client::require_room(spec.needs);
  spec.origin.fingerprints = client::take_fingerprints(command.simple_commands(), spec);
}

Exit attend(const Arguments& arguments, client::RunPlan plan, const client::Interrupt& interrupt) {
  plan.keep_bytes = keep_bytes();
  plan.show_output = !arguments.json;
  plan.force = arguments.force;
  const core::Instant start = steady_now();
  const bool lacks_inputs = arguments.resume && !plan.inputs;
  Terminal terminal(arguments, plan.job ? std::nullopt : plan.size, interrupt);
  client::RunReport report;
  try {
    report = client::run(store::StateFolder(arguments.dir), std::move(plan), terminal, interrupt);
  } catch (const Error& error) {
    terminal.make_way();
    if (!terminal.job()) throw;
    throw Error(error.cause(),
                fmt::format("{}\nposse: job {} has stopped; --resume goes on with it", error.what(),
                            core::number(*terminal.job())));
  }
  Exit exit = exit_for(report, interrupt);
  if (exit == Exit::Success && lacks_inputs && !report.job.tally.inputs_complete)
    exit = Exit::BadInput;
  if (exit == Exit::Success && terminal.met_damage()) exit = Exit::CannotStore;
  if (!arguments.quiet || exit != Exit::Success) {
    terminal.make_way();
    print_error(summary(arguments, report, exit, steady_now() - start));
  }
  if (arguments.json) print_line(status_json(report.job).str());
  return exit;
}

}  // namespace posse::cli
