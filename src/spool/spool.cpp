#include "spool/spool.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>

#include "base/error.hpp"
#include "spool/checksum.hpp"

namespace posse::spool {
namespace {

constexpr std::uint32_t kReadAheadBytes = 128 << 10;

Error damaged(const std::string& what) { return {Error::Cause::Damaged, what}; }

}  // namespace

std::string Spool::path(std::uint32_t segment) const {
  if (segment > kSlotSegments) throw damaged("a result names output that cannot exist");
  return folder_ + "/output." + std::to_string(segment);
}

const File& Spool::writable(std::uint32_t segment) {
  if (writer_.first != segment || !writer_.second) {
    File file(path(segment), O_WRONLY | O_CREAT);
    sync_folder(folder_);
    writer_ = {segment, std::move(file)};
  }
  return *writer_.second;
}

const File& Spool::readable(std::uint32_t segment) {
  if (reader_.first != segment || !reader_.second) {
    std::optional<File> file = File::open_existing(path(segment), O_RDONLY);
    if (!file) throw damaged(path(segment) + " is missing");
    reader_ = {segment, std::move(file)};
  }
  return *reader_.second;
}

void Spool::absorb(std::span<core::Output* const> outputs) {
  std::string packed;
  for (const core::Output* output : outputs) packed += output->bytes;
  if (packed.empty()) return;
  const File& file = writable(0);
  if (!packed_bytes_) packed_bytes_ = file.size();
  file.write_at(*packed_bytes_, packed);
  file.sync();
  for (core::Output* output : outputs) {
    const std::string bytes = std::exchange(output->bytes, {});
    if (bytes.empty()) continue;
    output->extents.push_back(
        {0, static_cast<std::uint32_t>(bytes.size()), *packed_bytes_, checksum(bytes)});
    *packed_bytes_ += bytes.size();
  }
}

std::string_view Spool::read(const core::Extent& extent) {
  const auto cached = [&] {
    const bool inside = extent.segment == window_.segment && extent.offset >= window_.offset &&
                        extent.offset - window_.offset + extent.length <= window_.length;
    return inside ? std::string_view(buffer_).substr(extent.offset - window_.offset, extent.length)
                  : std::string_view();
  };
  // The window may have been filled before this extent was written, so only a fresh read can fail.
  if (checksum(cached()) == extent.checksum) return cached();
  const File& file = readable(extent.segment);
  const std::uint32_t wanted = std::max(extent.length, extent.segment == 0 ? kReadAheadBytes : 0);
  if (buffer_.size() < wanted) buffer_.resize(wanted);
  window_ = {};
  const std::size_t got = file.read_at(extent.offset, std::span(buffer_).first(wanted));
  window_ = {extent.segment, static_cast<std::uint32_t>(got), extent.offset};
  if (got < extent.length) throw damaged(file.path() + " has been cut short");
  if (checksum(cached()) != extent.checksum) {
    throw damaged(file.path() + " is damaged at byte " + std::to_string(extent.offset));
  }
  return cached();
}

std::string Spool::read_tail(const core::Output& output, std::uint64_t bytes) {
  std::uint64_t skip = output.size() - std::min(output.size(), bytes);
  std::string text;
  for (const core::Extent& extent : output.extents) {
    if (skip < extent.length) text += read(extent).substr(skip);
    skip -= std::min<std::uint64_t>(skip, extent.length);
  }
  return text;
}

bool Spool::whole(const core::Output& output) {
  try {
    for (const core::Extent& extent : output.extents) read(extent);
    return true;
  } catch (const Error& error) {
    if (error.cause() != Error::Cause::Damaged) throw;
    return false;
  }
}

void Spool::discard(std::vector<core::Extent> extents) {
  std::ranges::sort(extents, {},
                    [](const core::Extent& e) { return std::tie(e.segment, e.offset); });
  for (auto it = extents.begin(); it != extents.end();) {
    const core::Extent first = *it;
    std::uint64_t end = first.offset;
    // Only whole blocks are freed, so neighbours go in one call.
    for (; it != extents.end() && it->segment == first.segment && it->offset == end; ++it) {
      end += it->length;
    }
    // Where this is not supported, the space comes back when the whole spool is removed.
    ::fallocate(writable(first.segment).fd(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                static_cast<off_t>(first.offset), static_cast<off_t>(end - first.offset));
  }
}

void Spool::remove() {
  *this = Spool(folder_);
  for (std::uint32_t segment = 0; segment <= kSlotSegments; ++segment) {
    if (::unlink(path(segment).c_str()) != 0 && errno != ENOENT) {
      throw system_error("cannot remove " + path(segment));
    }
  }
}

bool Spool::shorter(std::uint32_t segment, std::uint64_t length) const {
  struct stat status {};
  if (length > 0) ::stat(path(segment).c_str(), &status);
  return std::cmp_less(status.st_size, length);
}

bool Spool::lengths_below(const Lengths& lengths) const {
  for (std::uint32_t segment = 0; segment < lengths.size(); ++segment) {
    if (shorter(segment, lengths[segment])) return true;
  }
  return false;
}

void Spool::lengthen(const Lengths& lengths) {
  // A spool on scratch space may have been cleared away, folder and all.
  make_folder(folder_);
  for (std::uint32_t segment = 0; segment < lengths.size(); ++segment) {
    if (shorter(segment, lengths[segment])) writable(segment).resize(lengths[segment]);
  }
}

}  // namespace posse::spool
