#include "exec/start_journal.hpp"

#include <fcntl.h>

#include <type_traits>

#include "core/range_map.hpp"

namespace posse::exec {
namespace {

static_assert(std::has_unique_object_representations_v<core::Claim>);
constexpr std::size_t kHeaderBytes = 64;

std::string boot_id() { return read_if_present("/proc/sys/kernel/random/boot_id"); }

std::uint64_t offset_of(std::uint32_t cell) { return kHeaderBytes + cell * sizeof(core::Claim); }

}  // namespace

StartJournal::StartJournal(const std::string& path) : file_(path, O_RDWR | O_CREAT) {}

std::vector<core::Claim> StartJournal::narrow(const std::vector<core::Claim>& leases) const {
  const std::string boot = boot_id();
  if (leases.empty() || boot.empty() || !file_.read_all().starts_with(boot)) return leases;
  core::RangeMap<std::pair<core::JobId, core::Epoch>> leased;
  for (const core::Claim& lease : leases) leased.put(lease.range, {lease.job, lease.epoch});
  std::vector<core::Claim> started;
  const std::uint64_t size = file_.size();
  for (std::uint32_t cell = 0; offset_of(cell) < size; ++cell) {
    const core::Claim noted = read(cell);
    const auto same = [&](const auto& lease) { return lease == std::pair(noted.job, noted.epoch); };
    for (const auto& entry : leased.take_if(noted.range, same)) {
      started.push_back({noted.job, entry.range, noted.epoch});
    }
  }
  return started;
}

void StartJournal::begin() const { file_.write_at(0, boot_id()); }

void StartJournal::write(std::uint32_t cell, const core::Claim& started) const {
  file_.write_at(offset_of(cell), {reinterpret_cast<const char*>(&started), sizeof started});
}

core::Claim StartJournal::read(std::uint32_t cell) const {
  core::Claim started;
  file_.read_at(offset_of(cell), {reinterpret_cast<char*>(&started), sizeof started});
  return started;
}

}  // namespace posse::exec
