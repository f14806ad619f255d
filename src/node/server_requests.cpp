#include <fmt/core.h>

#include "base/clock.hpp"
#include "node/server.hpp"

namespace posse::node {
namespace {

using Sequel = StoreThread::Sequel;

// Inputs this large come from a source that is ahead of us, and that the next commit should not
// keep waiting. Smaller ones ride with the results.
constexpr std::size_t kLargeFeedBytes = 16 << 10;

}  // namespace

void Server::serve(PeerId peer, wire::Submit& request) {
  if (std::exchange(opened_, true)) return refuse(peer, bad_input("this pool serves one run only"));
  core_.submit(options_.job, std::move(request.spec));
  acknowledge(peer, {options_.job}, true);
}

void Server::serve(PeerId peer, wire::Reopen& request) {
  const core::JobId job = request.job;
  if (!request.spec) return retry_live(peer, job);
  if (std::exchange(opened_, true)) return refuse(peer, bad_input("this pool serves one run only"));
  ask_store(peer, [this, peer, job, request](store::Store& store) -> Sequel {
    core::Backlog backlog = store.reopen(job, request.spec, request.insist);
    backlog.leases = options_.narrow_leases(backlog.leases);
    return [this, peer, job, backlog = std::move(backlog)]() mutable {
      core_.restore(job, std::move(backlog), steady_now());
      acknowledge(peer, {job}, true);
      step();
    };
  });
}

void Server::retry_live(PeerId peer, core::JobId job) {
  core::Ledger* ledger = core_.find(job);
  if (ledger == nullptr || ledger->stopped() != core::Stop::None) {
    return refuse(peer, bad_input(fmt::format("job {} is ending; try again once its run has exited",
                                              core::number(job))));
  }
  // Otherwise both this and the run's own input could bring one task back.
  if (ledger->admitting()) {
    return refuse(peer, bad_input(fmt::format(
                            "job {} is being resumed; try again once it has read its inputs",
                            core::number(job))));
  }
  // Held open, or it could end while the store is being read.
  ledger->open();
  persist([this, peer, job](store::Store& store) -> Sequel {
    return [this, peer, job, tasks = store.reopen_unsuccessful(job)] {
      if (core::Ledger* held = core_.find(job)) {
        held->requeue(tasks);
        held->close(false);
      }
      acknowledge(peer, {job, tasks.size()}, true);
      step();
    };
  });
}

void Server::serve(PeerId peer, wire::Feed& request) {
  wire::Receipt receipt{request.job};
  const bool hurry = request.last || request.inputs.count == 0 || !request.admit.empty() ||
                     request.inputs.values.size() >= kLargeFeedBytes;
  if (core::Ledger* ledger = core_.find(request.job)) {
    for (const core::Range range : request.admit) receipt.admitted += ledger->admit(range);
    ledger->append(std::move(request.inputs));
    if (request.last) ledger->close(request.complete);
  }
  acknowledge(peer, receipt, hurry);
}

void Server::serve(PeerId peer, const wire::StopJob& request) {
  core_.stop(request.job, request.reason);
  cancelled_ |= request.reason == core::Stop::Cancelled;
  acknowledge(peer, {request.job}, true);
}

void Server::serve(PeerId peer, const wire::CancelTask& request) {
  core_.cancel(request.job, request.task);
  acknowledge(peer, {request.job}, true);
}

void Server::serve(PeerId peer, const wire::GetJob& request) {
  ask_store(peer, [this, peer, request](store::Store& store) -> Sequel {
    return [this, peer, info = store.info(request.job)]() mutable {
      add_live(info.job, info.tally);
      answer(peer, std::move(info));
    };
  });
}

void Server::serve(PeerId peer, const wire::GetTasks& request) {
  ask_store(peer, [this, peer, request](store::Store& store) -> Sequel {
    return [this, peer, request, page = store.tasks(request)]() mutable {
      add_live(request.job, page.tally);
      if (const core::Ledger* ledger = core_.find(request.job); ledger && request.results) {
        const auto& running = ledger->running();
        for (auto it = running.lower_bound(page.range.begin);
             it != running.end() && it->first < page.range.end; ++it) {
          page.running.push_back({.task = it->first,
                                  .started = wall_now() - (steady_now() - it->second),
                                  .node = core_.name_of(ledger->holder_of(it->first))});
        }
      }
      answer(peer, std::move(page));
    };
  });
}

void Server::serve(PeerId peer, wire::Follow& request) {
  if (request.job != options_.job) return refuse(peer, bad_input("this pool serves one run only"));
  if (!unread_bytes_) unread_bytes_ = 0;
  if (request.delivered.empty()) return follow(peer, std::move(request));
  persist([this, peer, request](store::Store& store) -> Sequel {
    store.mark_delivered(request.job, request.delivered, options_.keep_bytes);
    return [this, peer, request] {
      follow(peer, request);
      step();
    };
  });
}

void Server::follow(PeerId peer, wire::Follow request) {
  if (!peers_.contains(peer)) return;
  if (request.seen >= committed_ && (core_.find(request.job) || core_.committing())) {
    unread_bytes_ = 0;
    reader_waits_ = true;
    peers_.at(peer).following = std::move(request);
    return;
  }
  reader_waits_ = false;
  ask_store(peer, [this, peer, request, serial = committed_](store::Store& store) -> Sequel {
    return [this, peer, job = request.job, serial, page = store.follow(request)]() mutable {
      page.serial = serial;
      add_live(job, page.tally);
      answer(peer, std::move(page));
    };
  });
}

void Server::acknowledge(PeerId peer, wire::Receipt receipt, bool hurry) {
  const core::Ledger* ledger = core_.find(receipt.job);
  receipt.stopped = ledger == nullptr || ledger->stopped() != core::Stop::None;
  receipt.waiting = ledger == nullptr ? 0 : ledger->waiting();
  debts_.push_back({core_.next_commit(hurry), peer, receipt});
}

void Server::ask_store(PeerId peer, StoreThread::Errand errand) {
  store_.run(std::move(errand), [this, peer](const Error& error) { refuse(peer, error); });
}

void Server::answer(PeerId id, const wire::Message& message) {
  const auto peer = peers_.find(id);
  if (peer == peers_.end() || !std::exchange(peer->second.asking, false)) return;
  try {
    peer->second.link->send(message);
  } catch (const Error& error) {
    peer->second.link->send(wire::Refusal{error.cause(), error.what()});
  }
}

void Server::refuse(PeerId peer, const Error& error) {
  answer(peer, wire::Refusal{error.cause(), error.what()});
}

void Server::add_live(core::JobId job, wire::Tally& tally) {
  tally.live = opened_ && !tally.ended;
  if (const core::Ledger* ledger = core_.find(job)) {
    // The counts were read a moment ago, and may lack tasks that have come since.
    tally.running = std::min<std::uint64_t>(
        ledger->running().size(), tally.total - tally.succeeded - tally.failed - tally.cancelled);
  }
}

}  // namespace posse::node
