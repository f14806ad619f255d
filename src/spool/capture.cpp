#include "spool/capture.hpp"

#include <fcntl.h>

#include <algorithm>

#include "base/error.hpp"

namespace posse::spool {
namespace {

constexpr std::uint32_t kFirstExtentBytes = 256 << 10;
constexpr std::uint64_t kBlockBytes = 4096;

class Locked {
 public:
  explicit Locked(const File& file) : file_(file) { file_.lock(); }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() { file_.unlock(); }

 private:
  const File& file_;
};

}  // namespace

void Capture::add(std::string_view& bytes) {
  if (!checksum_ && output_.bytes.size() + bytes.size() <= kMaxInlineBytes) {
    output_.bytes += std::exchange(bytes, {});
    return;
  }
  if (!checksum_) checksum_.emplace();
  // This fits one extent, so it is written whole or not at all.
  std::string_view held = output_.bytes;
  spill(held);
  output_.bytes = {};
  spill(bytes);
}

void Capture::spill(std::string_view& bytes) {
  while (!bytes.empty()) {
    if (open_.length == reserved_) reserve();
    const std::string_view part = bytes.substr(0, reserved_ - open_.length);
    spool_->writable(segment_).write_at(open_.offset + open_.length, part);
    checksum_->add(part);
    open_.length += static_cast<std::uint32_t>(part.size());
    bytes.remove_prefix(part.size());
  }
}

// Extents double in size, so that gigabytes take few of them and kilobytes waste little.
void Capture::reserve() {
  const File& file = spool_->writable(segment_);
  const std::uint32_t room = std::clamp(reserved_ * 2, kFirstExtentBytes, core::kMaxExtentBytes);
  std::uint64_t offset = 0;
  {
    const Locked locked(file);
    // Hosts that share a segment must not share a block of it.
    offset = (file.size() + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
    file.resize(offset + room);
  }
  if (open_.length > 0) {
    // The disk works while the task does, which leaves little for the closing sync.
    ::sync_file_range(file.fd(), static_cast<off_t>(open_.offset), open_.length,
                      SYNC_FILE_RANGE_WRITE);
  }
  close_extent();
  open_ = {segment_, 0, offset};
  reserved_ = room;
}

void Capture::close_extent() {
  if (open_.length == 0) return;
  open_.checksum = checksum_->finish();
  output_.extents.push_back(open_);
}

core::Output Capture::finish() {
  close_extent();
  if (open_.length < reserved_) {
    try {
      const File& file = spool_->writable(segment_);
      const Locked locked(file);
      if (file.size() == open_.offset + reserved_) file.resize(open_.offset + open_.length);
    } catch (const Error&) {
      // The unused room stays as a hole, which is harmless.
    }
  }
  return std::move(output_);
}

}  // namespace posse::spool
