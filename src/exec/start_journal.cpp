#include "exec/start_journal.hpp"

#include <fcntl.h>

#include <cstdlib>
#include <type_traits>

#include "base/error.hpp"
#include "core/range_map.hpp"

namespace posse::exec {
namespace {

static_assert(std::has_unique_object_representations_v<core::Claim>);
constexpr std::size_t kHeaderBytes = 64;

std::uint64_t offset_of(std::uint32_t cell) { return kHeaderBytes + cell * sizeof(core::Claim); }

}  // namespace

StartJournal::StartJournal(const std::string& path)
    : file_(path, O_RDWR | O_CREAT), boot_(read_if_present("/proc/sys/kernel/random/boot_id")) {
  // With its place taken now, the header can be written however full the disk gets.
  if (file_.size() < kHeaderBytes) file_.write_at(0, std::string(kHeaderBytes, '\0'));
}

std::vector<core::Claim> StartJournal::narrow(const std::vector<core::Claim>& leases) const {
  std::string header(kHeaderBytes, '\0');
  file_.read_at(0, header);
  if (boot_.empty() || !header.starts_with(boot_)) return leases;
  core::RangeMap<std::pair<core::JobId, core::Epoch>> leased;
  for (const core::Claim& lease : leases) leased.put(lease.range, {lease.job, lease.epoch});
  std::vector<core::Claim> started;
  const std::uint64_t cells = std::strtoull(&header[boot_.size()], nullptr, 10);
  for (std::uint32_t cell = 0; cell < cells; ++cell) {
    const core::Claim noted = read(cell);
    // Not even an unused cell is zero.
    if (noted.epoch == core::Epoch{} || offset_of(cell + 1) > file_.size()) return leases;
    const auto same = [&](const auto& lease) { return lease == std::pair(noted.job, noted.epoch); };
    for (const auto& entry : leased.take_if(noted.range, same)) {
      started.push_back({noted.job, entry.range, noted.epoch});
    }
  }
  return cells == 0 ? leases : started;
}

void StartJournal::grow_to(std::uint32_t cells) const {
  const bool takes_over = cells == 1 && file_.size() > kHeaderBytes;
  file_.write_at(0, boot_ + std::to_string(cells) + "\n");
  // Should this host crash, the host that wrote the old header must not find it still there.
  if (takes_over) file_.sync();
  try {
    write(cells - 1, {.epoch = core::Epoch{UINT64_MAX}});
  } catch (const Error& error) {
    // The keeper waits for room to write this cell, and until then the journal is not whole.
    if (error.cause() != Error::Cause::NoSpace) throw;
  }
}

void StartJournal::write(std::uint32_t cell, const core::Claim& started) const {
  file_.write_at(offset_of(cell), {reinterpret_cast<const char*>(&started), sizeof started});
}

core::Claim StartJournal::read(std::uint32_t cell) const {
  core::Claim started;
  file_.read_at(offset_of(cell), {reinterpret_cast<char*>(&started), sizeof started});
  return started;
}

}  // namespace posse::exec
