#include "node/worker.hpp"

#include "base/clock.hpp"
#include "store/files.hpp"

namespace posse::node {

using namespace std::chrono_literals;

constexpr std::size_t kMaxIdleKeepers = 16;

Worker::Worker(net::Loop& loop, Fd server, core::Ad ad, std::string folder,
               const exec::Nursery& nursery, const exec::StartJournal& journal)
    : loop_(loop),
      nursery_(nursery),
      journal_(journal),
      name_(ad.name),
      cpus_(ad.cpus),
      folder_(std::move(folder)),
      core_(std::move(ad)),
      server_(
          loop, std::move(server), [this](wire::Message m) { from_server(std::move(m)); },
          [this] {
            keepers_.clear();
            dismissed_ = true;
          }),
      probe_timer_(loop, [this] { probe(); }) {
  server_.send(core_.connect());
}

void Worker::from_server(wire::Message message) {
  if (const auto* ack = std::get_if<core::Ack>(&message)) {
    for (; !retired_cells_.empty() && retired_cells_.front().first <= ack->serial;
         retired_cells_.pop_front()) {
      free_cells_.push_back(retired_cells_.front().second);
    }
  }
  std::visit(
      [&]<typename Value>(Value& value) {
        if constexpr (std::is_constructible_v<core::Order, Value>) core_.obey(std::move(value));
      },
      message);
  step();
}

void Worker::from_keeper(std::uint32_t slot, wire::Message message) {
  if (std::holds_alternative<wire::Trouble>(message)) server_.send(message);
  auto* report = std::get_if<core::ShiftReport>(&message);
  if (report == nullptr || !core_.busy(slot)) return;
  starved_since_.reset();
  core_.hear(slot, std::move(*report));
  if (!core_.busy(slot)) {
    retire_cell(slot);
    idle_keepers_.insert(slot);
  }
  step();
}

void Worker::keeper_died(std::uint32_t slot) {
  Keeper& keeper = keepers_[slot];
  if (core_.busy(slot)) {
    // Until the first start, the cell still tells of an earlier shift.
    const core::Claim noted = journal_.read(keeper.cell);
    const bool ours = noted.job == keeper.shift.job && noted.epoch == keeper.shift.epoch &&
                      noted.range.begin == keeper.shift.range.begin;
    core_.lose(slot, ours ? noted.range.end : keeper.shift.range.begin);
    retire_cell(slot);
    if (!ours || noted.range.empty()) back_off();
  }
  keeper = {};
  idle_keepers_.erase(slot);
  step();
}

// A keeper that could not start its task has met a limit on processes, which other programs share
// and so cannot be known beforehand. Use only the slots that work, and try one more now and then.
void Worker::back_off() {
  const core::Instant now = steady_now();
  limit_ = core_.used_cpus();
  core_.limit(limit_);
  probe_timer_.call_by(now + 100ms);
  if (limit_ > 0) return;
  if (!starved_since_) starved_since_ = now;
  if (now - *starved_since_ > 5s) throw system_error("cannot start a process", EAGAIN);
}

void Worker::probe() {
  if (dismissed_) return;
  core_.limit(++limit_);
  if (limit_ < cpus_) probe_timer_.call_by(steady_now() + 100ms);
  step();
}

void Worker::step() {
  core::Worker::Actions actions = core_.step();
  for (const auto& recess : actions.recesses) {
    keepers_[recess.slot].link->send(wire::Recess{recess.kill});
  }
  for (core::Worker::Shift& shift : actions.shifts) begin(std::move(shift));
  for (const auto& report : actions.reports) server_.send(*report);
  // Hundreds of keepers take a while to exit, which they can do while the last tasks still run.
  // The core prefers low slots, so the high ones go.
  while (idle_keepers_.size() > kMaxIdleKeepers) {
    keepers_[idle_keepers_.extract(std::prev(idle_keepers_.end())).value()] = {};
  }
}

void Worker::begin(core::Worker::Shift shift) {
  const std::uint32_t slot = shift.slot;
  if (slot >= keepers_.size()) keepers_.resize(slot + 1);
  idle_keepers_.erase(slot);
  Keeper& keeper = keepers_[slot];
  if (!keeper.link) {
    keeper.link = std::make_unique<net::Link>(
        loop_, nursery_.hire(), [this, slot](wire::Message m) { from_keeper(slot, std::move(m)); },
        [this, slot] { keeper_died(slot); });
  }
  if (keeper.duty != shift.spec) {
    keeper.duty = shift.spec;
    keeper.link->send(wire::Duty{shift.tasks.lease.job, shift.spec,
                                 store::spool_folder(*shift.spec, folder_), name_, slot + 1});
  }
  keeper.shift = shift.tasks.lease;
  keeper.cell = take_cell();
  keeper.link->send(wire::Shift{std::move(shift.tasks), keeper.cell});
}

std::uint32_t Worker::take_cell() {
  if (free_cells_.empty()) {
    journal_.grow_to(cells_ + 1);
    return cells_++;
  }
  const std::uint32_t cell = free_cells_.back();
  free_cells_.pop_back();
  return cell;
}

void Worker::retire_cell(std::uint32_t slot) {
  retired_cells_.emplace_back(core_.last_serial(), keepers_[slot].cell);
}

}  // namespace posse::node
