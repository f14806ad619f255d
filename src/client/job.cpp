#include "client/job.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "base/machine.hpp"
#include "base/socket.hpp"
#include "store/files.hpp"
#include "store/salvage.hpp"

namespace posse::client {
namespace {

using namespace std::chrono_literals;
using core::number;

constexpr auto kPatience = 10s;

bool is(const Error& error, Error::Cause cause) { return error.cause() == cause; }

}  // namespace

Job::Job(store::StateFolder state, core::JobId id, Notice notice)
    : state_(std::move(state)),
      id_(id),
      folder_(state_.folder_of(id)),
      notice_(std::move(notice)) {}

Error Job::unknown() const {
  return bad_input(
      fmt::format("there is no job {} in {}; `posse jobs` lists them", number(id_), state_.path()));
}

std::optional<store::Lock> Job::reach(bool force) {
  const auto check_patience = [this] {
    if (steady_now() < give_up_at_) return;
    throw Error(Error::Cause::Unreachable,
                fmt::format("the process that has job {} does not answer; it may be "
                            "waiting for room on its disk",
                            number(id_)));
  };
  for (; !connection_; ::usleep(2000)) {
    if (!store::exists(folder_)) throw unknown();
    if (auto lock = store::Lock::try_acquire(folder_, force)) return lock;
    const std::optional<store::Holder> holder = store::Lock::holder(folder_);
    if (holder && holder->host != host_name()) {
      throw Error(Error::Cause::Unreachable,
                  fmt::format("job {} is running on {}; ask there. If that run is dead, take the "
                              "job over with `posse retry {} --force`",
                              number(id_), holder->host, number(id_)));
    }
    if (Fd socket = holder ? connect_to(holder->socket) : Fd()) {
      const int fd = socket.get();
      connection_.emplace(std::move(socket), Notice(), [this, check_patience, fd] {
        check_patience();
        if (!peer_is_suspended(fd)) return;
        give_up_at_ = {};
        throw Error(Error::Cause::Unreachable,
                    fmt::format("job {} is suspended; `fg` or `bg` in its shell continues it",
                                number(id_)));
      });
      break;
    }
    check_patience();
  }
  return std::nullopt;
}

template <typename Answer, typename Offline>
Answer Job::ask(const wire::Message& request, const Offline& offline) {
  give_up_at_ = steady_now() + kPatience;
  for (bool repaired = false;;) {
    const std::optional<store::Lock> lock = reach(false);
    try {
      if (!lock) return connection_->call<Answer>(request);
      if (!store::exists(store::database_path(folder_)) &&
          !store::exists(store::label_path(folder_))) {
        throw unknown();
      }
      store::Store store(folder_);
      if (!store.has(id_)) throw unknown();
      return offline(store);
    } catch (const Error& error) {
      if (!lock && is(error, Error::Cause::Unreachable) && steady_now() < give_up_at_) {
        connection_.reset();
      } else if (lock && is(error, Error::Cause::Damaged) && !std::exchange(repaired, true)) {
        notice_(fmt::format("job {}: {}", number(id_), store::salvage(folder_, id_, error.what())));
      } else {
        throw;
      }
    }
  }
}

wire::JobInfo Job::info() {
  return ask<wire::JobInfo>(wire::GetJob{id_},
                            [&](store::Store& store) { return store.info(id_); });
}

std::optional<wire::JobInfo> Job::find() {
  try {
    return info();
  } catch (const Error& error) {
    if (!is(error, Error::Cause::BadInput)) throw;
    return std::nullopt;
  }
}

wire::Page Job::tasks(wire::GetTasks request) {
  request.job = id_;
  return ask<wire::Page>(request, [&](store::Store& store) { return store.tasks(request); });
}

void Job::wait_until(const std::function<bool()>& done) {
  while (!done()) ::usleep(5000);
}

void Job::cancel() {
  try {
    ask<wire::Receipt>(wire::StopJob{id_, core::Stop::Cancelled}, [&](store::Store& store) {
      store.abandon(id_);
      return wire::Receipt{};
    });
    wait_until([&] { return !info().tally.live; });
  } catch (const Error& error) {
    if (!is(error, Error::Cause::NoSpace)) throw;
    // Its server gives up once the tasks are gone, so the job can be forgotten after this.
    static_cast<void>(lock(false));
    notice_(fmt::format("job {} has stopped, but a full disk leaves it recorded as interrupted",
                        number(id_)));
  }
}

void Job::cancel(core::TaskId task) {
  ask<wire::Receipt>(wire::CancelTask{id_, task}, [](store::Store&) { return wire::Receipt{}; });
  wait_until([&] {
    const wire::Page page = tasks({.range = core::Range::only(task)});
    return !page.tally.live || (!page.records.empty() && page.records.back().result.final());
  });
}

std::optional<std::uint64_t> Job::retry_live() {
  const auto receipt =
      ask<wire::Receipt>(wire::Reopen{id_}, [](store::Store&) { return wire::Receipt{}; });
  return receipt.job == id_ ? std::optional(receipt.admitted) : std::nullopt;
}

store::Lock Job::lock(bool force) {
  give_up_at_ = steady_now() + kPatience;
  // A run that has ended, or has just been killed, may take a moment to let go.
  for (const auto grace_end = steady_now() + 1s;; ::usleep(5000)) {
    connection_.reset();
    if (std::optional<store::Lock> lock = reach(force)) return std::move(*lock);
    if (steady_now() > grace_end) {
      throw bad_input(
          fmt::format("job {0} is still running; wait for it, or stop it with `posse cancel {0}`",
                      number(id_)));
    }
  }
}

void Job::forget() {
  {
    const store::Lock held = lock(false);
    state_.remove_job(id_);
  }
  // On NFS the folder could not go while the lock file in it was open.
  ::rmdir(folder_.c_str());
}

std::optional<std::pair<core::JobId, core::SharedSpec>> find_last_run(
    const store::StateFolder& state, const core::JobSpec& spec, const Notice& notice) {
  const std::vector<core::JobId> jobs = state.jobs();
  for (auto it = jobs.rbegin(); it != jobs.rend(); ++it) {
    core::SharedSpec stored = store::read_label(state.folder_of(*it));
    try {
      if (!stored) {
        if (const auto info = Job(state, *it, notice).find()) stored = info->spec;
      }
    } catch (const Error& error) {
      // It may be the run that is meant, so going on to an older one could repeat or skip work.
      if (is(error, Error::Cause::Damaged)) throw;
      notice(error.what());
    }
    if (stored && stored->folder == spec.folder && stored->origin.words == spec.origin.words) {
      return std::pair(*it, stored);
    }
  }
  return std::nullopt;
}

}  // namespace posse::client
