#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/server.hpp"
#include "net/loop.hpp"
#include "node/store_thread.hpp"

namespace posse::node {

struct ServerOptions {
  /// The job that this server's store is for. It may be submitted or reopened once.
  core::JobId job{};
  /// How much delivered output the job may keep.
  std::uint64_t keep_bytes = 0;
  /// Given the leases that were out at a crash, returns the parts that may have started.
  std::function<std::vector<core::Claim>(const std::vector<core::Claim>&)> narrow_leases;
};

/// The core's server, driven by sockets, a clock and a store. Workers are served in server.cpp,
/// and clients in server_requests.cpp.
class Server {
 public:
  Server(net::Loop& loop, store::Store& store, ServerOptions options);

  /// Serves a connection. It is a worker's if it starts with `Hello`, and else a client's.
  void attach(Fd socket);
  [[nodiscard]] std::size_t peers() const { return peers_.size(); }
  /// Acknowledges nothing more, and tells every client why.
  void fail(const Error& error);

 private:
  using PeerId = core::NodeId;
  struct Peer {
    std::unique_ptr<net::Link> link;
    bool worker = false;
    bool asking = false;
    std::optional<wire::Follow> following;  ///< Waits for the next commit.
  };
  /// A receipt that waits for a commit.
  struct Debt {
    std::uint64_t serial = 0;
    PeerId peer{};
    wire::Receipt receipt;
  };
  using Inputs = std::map<std::pair<core::JobId, core::Epoch>, std::vector<wire::Chunk>>;

  void receive(PeerId peer, wire::Message message);
  void drop(PeerId peer);
  void step();
  void send(PeerId peer, core::Order order);
  void store_commit(const std::shared_ptr<core::Commit>& commit);
  void committed(const core::Commit& commit);
  /// Runs an errand until the disk has room for it. Any other error is the end.
  void persist(StoreThread::Errand errand);
  void tell_clients(const wire::Message& message);

  void serve(PeerId peer, wire::Submit& request);
  void serve(PeerId peer, wire::Reopen& request);
  void serve(PeerId peer, wire::Feed& request);
  void serve(PeerId peer, const wire::StopJob& request);
  void serve(PeerId peer, const wire::CancelTask& request);
  void serve(PeerId peer, const wire::GetJob& request);
  void serve(PeerId peer, const wire::GetTasks& request);
  void serve(PeerId peer, wire::Follow& request);
  void retry_live(PeerId peer, core::JobId job);
  void follow(PeerId peer, wire::Follow request);
  void acknowledge(PeerId peer, wire::Receipt receipt, bool hurry);
  void ask_store(PeerId peer, StoreThread::Errand errand);
  void answer(PeerId peer, const wire::Message& message);
  void refuse(PeerId peer, const Error& error);
  void add_live(core::JobId job, wire::Tally& tally);

  ServerOptions options_;
  // The one worker dies with this process, so no holder of an old lease can come back.
  core::Server core_{core::Duration::zero()};
  std::map<PeerId, Peer> peers_;
  std::uint32_t last_peer_ = 0;
  bool opened_ = false;
  std::optional<Error> failure_;

  std::uint64_t committed_ = 0;
  std::vector<Debt> debts_;
  Inputs inputs_;  ///< Of the grants of the last commit.
  /// Output committed since the job's follower last had nothing to write; unset without one.
  std::optional<std::uint64_t> unread_bytes_;
  std::uint64_t uncommitted_bytes_ = 0;
  bool reader_waits_ = false;
  std::vector<StoreThread::Errand> stalled_;
  std::optional<wire::Trouble> trouble_;  ///< Why the store is stalled.
  bool cancelled_ = false;

  net::Loop& loop_;
  net::Timer step_timer_;
  net::Timer stall_timer_;
  StoreThread store_;
};

}  // namespace posse::node
