#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/worker.hpp"
#include "exec/nursery.hpp"
#include "net/loop.hpp"

namespace posse::node {

/// The core's worker, driven by a link to its server and one to each slot's keeper.
class Worker {
 public:
  /// Large output goes straight to `folder`, the server's own, unless a job names another.
  Worker(net::Loop& loop, Fd server, core::Ad ad, std::string folder, const exec::Nursery& nursery,
         const exec::StartJournal& journal);

 private:
  struct Keeper {
    std::unique_ptr<net::Link> link;
    core::SharedSpec duty;
    core::Claim shift;
    std::uint32_t cell = 0;
  };

  void from_server(wire::Message message);
  void from_keeper(std::uint32_t slot, wire::Message message);

  void keeper_died(std::uint32_t slot);
  void back_off();
  void probe();
  void step();
  void begin(core::Worker::Shift shift);
  std::uint32_t take_cell();
  void retire_cell(std::uint32_t slot);

  net::Loop& loop_;
  const exec::Nursery& nursery_;
  const exec::StartJournal& journal_;
  std::string name_;
  std::uint32_t cpus_;
  std::string folder_;
  core::Worker core_;
  std::vector<Keeper> keepers_;
  std::set<std::uint32_t> idle_keepers_;
  net::Link server_;
  bool dismissed_ = false;

  net::Timer probe_timer_;
  std::uint32_t limit_ = 0;  ///< The CPUs in use after `back_off`.
  std::optional<core::Instant> starved_since_;

  std::uint32_t cells_ = 0;
  std::vector<std::uint32_t> free_cells_;
  /// Cells of finished shifts, each with the report that has to be durable before it is reused.
  std::deque<std::pair<std::uint64_t, std::uint32_t>> retired_cells_;
};

}  // namespace posse::node
