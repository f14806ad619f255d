#pragma once

#include <functional>
#include <optional>
#include <string>

#include "client/connection.hpp"
#include "store/lock.hpp"
#include "store/state_folder.hpp"
#include "store/store.hpp"

namespace posse::client {

/// A job in the state folder, whether or not it runs. Each call goes to the job's server if it has
/// one, and else has the store for just that long, so a run may begin or end between any two.
/// A store that turns out to be damaged is repaired, with a notice.
class Job {
 public:
  Job(store::StateFolder state, core::JobId id, Notice notice);

  /// Nothing if there is no such job, or it was killed before it had been stored.
  [[nodiscard]] std::optional<wire::JobInfo> find();
  /// The same, but throws `Error` (bad input) instead.
  [[nodiscard]] wire::JobInfo info();
  [[nodiscard]] wire::Page tasks(wire::GetTasks request);

  /// Each returns once nothing of what it cancels runs any more.
  void cancel();
  void cancel(core::TaskId task);

  /// Queues the failed and cancelled tasks of a job that runs, and returns how many there were.
  /// Returns nothing if it does not run.
  std::optional<std::uint64_t> retry_live();

  /// Deletes a job that does not run.
  void forget();

  /// The store for a run of one's own; throws if another has it. `force` vouches that a run on
  /// another host is dead.
  [[nodiscard]] store::Lock lock(bool force);

  [[nodiscard]] core::JobId id() const { return id_; }
  [[nodiscard]] const std::string& folder() const { return folder_; }

 private:
  /// The store's lock, or else nothing, with `connection_` leading to its server.
  std::optional<store::Lock> reach(bool force);
  template <typename Answer, typename Offline>
  Answer ask(const wire::Message& request, const Offline& offline);
  void wait_until(const std::function<bool()>& done);
  [[nodiscard]] Error unknown() const;

  store::StateFolder state_;
  core::JobId id_;
  std::string folder_;
  Notice notice_;
  std::optional<Connection> connection_;
  core::Instant give_up_at_;
};

/// The last job with this folder and command, and its description.
[[nodiscard]] std::optional<std::pair<core::JobId, core::SharedSpec>> find_last_run(
    const store::StateFolder& state, const core::JobSpec& spec, const Notice& notice);

}  // namespace posse::client
