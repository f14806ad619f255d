#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "core/ledger.hpp"

namespace posse::core {

/// Decides which node runs what, and what is durable before anyone is told. Call any of the event
/// methods, then `step`, and carry out what it returns. Events for unknown jobs or nodes are stale,
/// and do nothing.
class Server {
 public:
  struct Actions {
    std::vector<std::pair<NodeId, Order>> orders;
    /// Store this, trying until it works, and then call `committed`. One is out at a time.
    std::optional<Commit> commit;
    /// Call `step` again by then.
    Instant wake = Instant::max();
  };

  /// The leases of a node that is gone wait `grace` for a claim before they are reissued.
  explicit Server(Duration grace) : grace_(grace) {}

  void submit(JobId job, SharedSpec spec);
  void restore(JobId job, Backlog backlog, Instant now);
  /// The ledger of a job that has not ended, for giving it tasks and for looking at.
  [[nodiscard]] Ledger* find(JobId job);
  void stop(JobId job, Stop reason);
  void cancel(JobId job, TaskId task);
  /// While throttled, a job is leased no further: its output is not being read.
  void throttle(JobId job, bool on);

  void join(NodeId node, Hello hello);
  void report(NodeId node, Report report, Instant now);
  void leave(NodeId node, Instant now);

  /// The serial of a commit that will hold all events so far. With `hurry`, someone waits for it.
  std::uint64_t next_commit(bool hurry);
  void committed(Instant now);
  [[nodiscard]] bool committing() const { return in_flight_since_.has_value(); }

  Actions step(Instant now);

  /// The name of a node that is here, else nothing.
  [[nodiscard]] std::string name_of(NodeId node) const;

 private:
  struct Node {
    Ad ad;
    std::set<JobId> jobs;  ///< Those it has been told of.
    std::uint64_t reported = 0;
    std::uint64_t acknowledged = 0;
    bool recalling = false;
  };

  [[nodiscard]] std::uint64_t load(NodeId node) const;
  [[nodiscard]] std::uint64_t idle_slots(const Ledger& job, NodeId id, const Node& node) const;
  [[nodiscard]] bool may_lease(JobId id, const Ledger& job) const;
  [[nodiscard]] bool pressing() const;
  void grant(JobId id, Ledger& job);
  void recall(JobId id, const Ledger& job);
  void halt(JobId id, const Ledger& job, Range range);
  std::optional<Commit> cut(Instant now);

  Duration grace_;
  std::map<JobId, Ledger> jobs_;
  std::set<JobId> throttled_;
  std::map<NodeId, Node> nodes_;

  std::vector<std::pair<NodeId, Order>> orders_;
  /// Orders that wait for the commit in flight.
  std::vector<std::pair<NodeId, Order>> gated_;
  std::uint64_t serial_ = 0;
  std::optional<Instant> in_flight_since_;
  Instant rest_until_;
  bool wanted_ = false;
  bool hurry_ = false;
};

}  // namespace posse::core
