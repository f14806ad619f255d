#include "node/server.hpp"

#include "base/clock.hpp"

namespace posse::node {
namespace {

using namespace std::chrono_literals;

// No more is leased while a reader is this far behind. Even a short line counts as a page.
constexpr std::uint64_t kMaxUnreadBytes = 32 << 20;
constexpr std::uint64_t kLeastOutputBytes = 4096;

std::uint64_t weight_of(const std::vector<core::Result>& results) {
  std::uint64_t bytes = 0;
  for (const core::Result& result : results) {
    if (result.output_bytes() > 0) bytes += std::max(result.output_bytes(), kLeastOutputBytes);
  }
  return bytes;
}

}  // namespace

Server::Server(net::Loop& loop, store::Store& store, ServerOptions options)
    : options_(std::move(options)),
      loop_(loop),
      step_timer_(loop, [this] { step(); }),
      stall_timer_(loop,
                   [this] {
                     for (auto& errand : std::exchange(stalled_, {})) persist(std::move(errand));
                   }),
      store_(loop, store) {}

void Server::attach(Fd socket) {
  const PeerId peer{++last_peer_};
  peers_[peer].link = std::make_unique<net::Link>(
      loop_, std::move(socket),
      [this, peer](wire::Message message) {
        receive(peer, std::move(message));
        step();
      },
      [this, peer] {
        drop(peer);
        step();
      });
}

void Server::receive(PeerId id, wire::Message message) {
  Peer& peer = peers_.at(id);
  if (peer.worker) {
    if (auto* report = std::get_if<core::Report>(&message)) {
      uncommitted_bytes_ += weight_of(report->results);
      return core_.report(id, std::move(*report), steady_now());
    }
    return std::holds_alternative<wire::Trouble>(message) ? tell_clients(message) : drop(id);
  }
  if (std::exchange(peer.asking, true)) return drop(id);
  if (auto* hello = std::get_if<core::Hello>(&message)) {
    peer.worker = true;
    return core_.join(id, std::move(*hello));
  }
  if (failure_) return refuse(id, *failure_);
  if (trouble_) peer.link->send(*trouble_);
  std::visit(
      [&]<typename Request>(Request& request) {
        if constexpr (wire::kIsRequest<Request>) {
          serve(id, request);
        } else {
          drop(id);
        }
      },
      message);
}

void Server::drop(PeerId peer) {
  core_.leave(peer, steady_now());
  peers_.erase(peer);
}

void Server::fail(const Error& error) {
  if (failure_) return;
  failure_ = error;
  for (auto it = peers_.begin(); it != peers_.end();) {
    if (it->second.worker) {
      // Its tasks end with its link: nothing that they do could be recorded.
      it = peers_.erase(it);
    } else {
      refuse((it++)->first, error);
    }
  }
}

void Server::step() {
  if (failure_) return;
  // A reader that is busy is also behind by what is about to be committed.
  const bool reading = unread_bytes_ && !reader_waits_;
  core_.throttle(options_.job, reading && *unread_bytes_ + uncommitted_bytes_ > kMaxUnreadBytes);
  core::Server::Actions actions = core_.step(steady_now());
  for (auto& [peer, order] : actions.orders) send(peer, std::move(order));
  if (actions.commit) store_commit(std::make_shared<core::Commit>(std::move(*actions.commit)));
  step_timer_.call_by(actions.wake);
}

void Server::send(PeerId id, core::Order order) {
  const auto peer = peers_.find(id);
  if (peer == peers_.end()) return;
  net::Link& link = *peer->second.link;
  auto* grant = std::get_if<core::Grant>(&order);
  if (grant == nullptr) return std::visit([&](auto& value) { link.send(std::move(value)); }, order);
  // A grant goes in as many parts as its inputs were stored in, which bounds the size of each.
  for (wire::Chunk& chunk : inputs_[{grant->lease.job, grant->lease.epoch}]) {
    grant->lease.range = chunk.range();
    grant->inputs = std::move(chunk.inputs);
    link.send(*grant);
  }
}

void Server::store_commit(const std::shared_ptr<core::Commit>& commit) {
  persist([this, commit](store::Store& store) -> StoreThread::Sequel {
    store.commit(*commit);
    Inputs inputs;
    for (const core::Claim& grant : commit->grants)
      inputs[{grant.job, grant.epoch}] = store.inputs(grant);
    return [this, commit, inputs = std::move(inputs)]() mutable {
      inputs_ = std::move(inputs);
      committed(*commit);
    };
  });
}

void Server::committed(const core::Commit& commit) {
  if (failure_) return;

  committed_ = commit.serial;
  for (const core::JobChange& change : commit.changes) {
    const std::uint64_t bytes = weight_of(change.results);
    uncommitted_bytes_ -= std::min(uncommitted_bytes_, bytes);
    if (unread_bytes_) *unread_bytes_ += bytes;
  }
  core_.committed(steady_now());
  step();
  std::erase_if(debts_, [&](const Debt& debt) {
    if (debt.serial <= committed_) answer(debt.peer, debt.receipt);
    return debt.serial <= committed_;
  });
  for (auto& [id, peer] : peers_) {
    if (peer.following) follow(id, *std::exchange(peer.following, std::nullopt));
  }
}

void Server::persist(StoreThread::Errand errand) {
  const auto attempt = [this, errand](store::Store& store) -> StoreThread::Sequel {
    return [this, sequel = errand(store)] {
      if (stalled_.empty()) trouble_.reset();
      sequel();
    };
  };
  store_.run(attempt, [this, errand](const Error& error) {
    if (error.cause() != Error::Cause::NoSpace) return fail(error);
    // A cancel cannot wait for room: it is how a job that fills the disk is got rid of.
    const core::Ledger* ledger = core_.find(options_.job);
    if (cancelled_ && (ledger == nullptr || ledger->running().empty())) {
      return fail(
          Error(error.cause(), std::string("cancelled while waiting for room: ") + error.what()));
    }
    if (!std::exchange(trouble_, wire::Trouble{error.what()})) tell_clients(*trouble_);
    stalled_.push_back(errand);
    stall_timer_.call_by(steady_now() + 200ms);
  });
}

void Server::tell_clients(const wire::Message& message) {
  for (auto& [id, peer] : peers_) {
    if (!peer.worker && peer.asking) peer.link->send(message);
  }
}

}  // namespace posse::node
