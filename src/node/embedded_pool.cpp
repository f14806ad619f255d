#include "node/embedded_pool.hpp"

#include <unistd.h>

#include "base/machine.hpp"
#include "base/socket.hpp"
#include "base/thread.hpp"
#include "node/server.hpp"
#include "node/worker.hpp"
#include "store/files.hpp"

namespace posse::node {
namespace {

// The worker, the run's own connections, and a visitor or two however scarce descriptors are.
constexpr std::size_t kOwnPeers = 5;

exec::StartJournal lock_journal(const EmbeddedPool::Options& options) {
  exec::StartJournal journal(store::journal_path(options.folder));
  while (!journal.try_lock()) options.wait();
  return journal;
}

}  // namespace

struct EmbeddedPool::State {
  State(store::Lock& lock, const Options& options)
      : job(options.job),
        journal(lock_journal(options)),
        // Before the store, so that the two get ready side by side.
        nursery(journal),
        room(exec::make_room()),
        slots(std::min(options.slots, room.keepers)),
        store(options.folder) {
    if (store.has(job)) store.verify();
    server.emplace(loop, store, ServerOptions{job, options.keep_bytes, [this](const auto& leases) {
                                                return journal.narrow(leases);
                                              }});
    auto [ours, theirs] = socket_pair();
    server->attach(std::move(ours));
    const std::uint64_t cpus = std::uint64_t{slots} * options.needs.cpus;
    worker.emplace(loop, std::move(theirs),
                   core::Ad{host_name(), user_id(),
                            static_cast<std::uint32_t>(std::min<std::uint64_t>(cpus, UINT32_MAX)),
                            usable_memory_bytes()},
                   options.folder, nursery, journal);
    listener.emplace(
        loop, socket.take_listener(), [this](Fd fd) { server->attach(std::move(fd)); },
        [this] { return server->peers() < kOwnPeers + room.sockets - slots; });
    lock.sign_in(socket.path());
    thread = start_thread([this] { serve(); });
  }

  ~State() { stop(); }

  void serve() {
    for (;;) {
      try {
        return loop.run();
      } catch (const Error& error) {
        server->fail(error);
      } catch (const std::exception& error) {
        server->fail(Error(Error::Cause::System, error.what()));
      }
    }
  }

  void stop() {
    loop.stop();
    if (thread.joinable()) thread.join();
    worker.reset();
    listener.reset();
    server.reset();
  }

  core::JobId job;
  exec::StartJournal journal;
  exec::Nursery nursery;
  exec::Room room;
  std::uint32_t slots;
  store::Store store;
  SocketFile socket;
  net::Loop loop;
  std::optional<Server> server;
  std::optional<Worker> worker;
  std::optional<net::Listener> listener;
  std::thread thread;
};

EmbeddedPool::EmbeddedPool(store::Lock& lock, const Options& options)
    : state_(std::make_unique<State>(lock, options)) {}

EmbeddedPool::~EmbeddedPool() = default;

Fd EmbeddedPool::connect() {
  auto [ours, theirs] = socket_pair();
  state_->loop.post([state = state_.get(), socket = std::make_shared<Fd>(std::move(theirs))] {
    state->server->attach(std::move(*socket));
  });
  return std::move(ours);
}

std::uint32_t EmbeddedPool::slots() const { return state_->slots; }

pid_t EmbeddedPool::keeper_group() const { return state_->nursery.group(); }

std::uint64_t EmbeddedPool::close() {
  const std::unique_ptr<State> state = std::move(state_);
  state->stop();
  // With no lease out, nothing is in doubt.
  if (state->store.info(state->job).tally.ended) ::unlink(state->journal.file().path().c_str());
  return state->store.expire(state->job, UINT64_MAX);
}

}  // namespace posse::node
