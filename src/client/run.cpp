#include "client/run.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "base/clock.hpp"
#include "base/machine.hpp"
#include "client/follower.hpp"
#include "client/job.hpp"
#include "node/embedded_pool.hpp"
#include "store/retention.hpp"
#include "store/salvage.hpp"

namespace posse::client {
namespace {

using namespace std::chrono_literals;

/// Jobs of several state folders may share `parent`, so the number alone is not a name.
std::string make_spool(const std::string& parent, core::JobId job) {
  std::error_code ignored;
  std::filesystem::create_directories(parent, ignored);
  std::string path = fmt::format("{}/posse-{}-XXXXXX", absolute_path(parent), core::number(job));
  if (::mkdtemp(path.data()) == nullptr) throw system_error("cannot keep output in " + parent);
  sync_folder(parent);
  return path;
}

/// The slots of a run that names no number.
std::uint32_t default_slots(const core::Needs& needs) {
  // A run inside a task has that task's CPUs, which the task lends it while it waits.
  const auto lent =
      static_cast<std::uint32_t>(std::strtoul(variable("POSSE_CPUS").c_str(), nullptr, 10));
  return std::max(1U, (lent > 0 ? lent : usable_cpus()) / needs.cpus);
}

/// Keeping the list is a courtesy to the disk, and no reason for a run to fail.
template <typename Work>
void tend_retention(const Work& work) {
  try {
    work();
  } catch (const Error&) {
  }
}

class Run {
 public:
  Run(const store::StateFolder& state, RunPlan plan, Audience& audience, const Interrupt& interrupt)
      : state_(state),
        plan_(std::move(plan)),
        audience_(audience),
        interrupt_(interrupt),
        job_(state, plan_.job ? *plan_.job : state.create_job(),
             [this](const std::string& text) { audience_.notice(text); }) {}

  RunReport execute() {
    RunReport report;
    std::uint64_t kept_bytes = 0;
    {
      store::Lock lock = job_.lock(plan_.force);
      tend_retention([&] { store::note_run_began(state_, job_.id()); });
      try {
        open(lock);
      } catch (const Error& error) {
        pool_.reset();
        if (!plan_.job) state_.remove_job(job_.id());
        if (!plan_.job || error.cause() != Error::Cause::Damaged) throw;
        audience_.notice(fmt::format("job {}: {}", core::number(job_.id()),
                                     store::salvage(job_.folder(), job_.id(), error.what())));
        open(lock);
      }
      try {
        report = follow();
        kept_bytes = pool_->close();
      } catch (...) {
        // The pool must end before the lock does.
        pool_.reset();
        throw;
      }
    }
    tend_retention([&] { store::note_run_ended(state_, job_.id(), kept_bytes, plan_.keep_bytes); });
    return report;
  }

 private:
  void open(store::Lock& lock) {
    core::JobSpec& spec = plan_.spec;
    spec.owner = user_id();
    if (!plan_.job && !plan_.spool_under.empty()) {
      spec.spool = make_spool(plan_.spool_under, job_.id());
    }
    const std::uint32_t slots =
        spec.origin.slots > 0 ? spec.origin.slots : default_slots(spec.needs);
    pool_.emplace(lock,
                  node::EmbeddedPool::Options{job_.folder(), job_.id(), spec.needs, slots,
                                              plan_.keep_bytes, [this] { wait_for_dying(); }});
    if (pool_->slots() < slots) {
      audience_.notice(
          fmt::format("running {} at once instead of {}: `ulimit -n` or `ulimit -u` allows no more",
                      pool_->slots(), slots));
    }
    // A disk that is full from the start is an error, and not something to wait for.
    Connection server(pool_->connect(),
                      [](const std::string& why) { throw Error(Error::Cause::NoSpace, why); });
    const auto shared = std::make_shared<const core::JobSpec>(spec);
    if (plan_.job) {
      server.call<wire::Receipt>(wire::Reopen{job_.id(), shared, plan_.insist});
    } else {
      server.call<wire::Receipt>(wire::Submit{shared});
    }
    info_ = server.call<wire::JobInfo>(wire::GetJob{job_.id()});
  }

  void wait_for_dying() {
    if (interrupt_.raised()) throw Error(Error::Cause::Unreachable, "interrupted");
    if (++waits_ == 1000) audience_.notice("waiting for the tasks of the killed run to end");
    ::usleep(2000);
  }

  RunReport follow() {
    audience_.began(info_, pool_->keeper_group());
    const core::Origin& origin = plan_.spec.origin;
    RunReport report;
    {
      Feeder feeder(pool_->connect(), job_.id(), info_.tally.total, std::move(plan_.inputs),
                    plan_.size, origin.keep_order && plan_.show_output, interrupt_);
      Follower follower([this] { return pool_->connect(); }, feeder, audience_, interrupt_,
                        {job_.id(), plan_.show_output, origin.keep_order, origin.tag});
      follower.run();
      feeder.finish();

      report.reader_gone = follower.reader_gone();
      report.input_failed = feeder.error().has_value();
    }
    Connection server(pool_->connect());
    report.job = server.call<wire::JobInfo>(wire::GetJob{job_.id()});
    report.job.tally.live = false;
    report.review =
        review([&](const auto& ask) { return server.call<wire::Page>(ask); }, job_.id());
    return report;
  }

  const store::StateFolder& state_;
  RunPlan plan_;
  Audience& audience_;
  const Interrupt& interrupt_;
  Job job_;
  std::optional<node::EmbeddedPool> pool_;
  wire::JobInfo info_;
  int waits_ = 0;
};

}  // namespace

RunReport run(const store::StateFolder& state, RunPlan plan, Audience& audience,
              const Interrupt& interrupt) {
  return Run(state, std::move(plan), audience, interrupt).execute();
}

}  // namespace posse::client
