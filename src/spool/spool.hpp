#pragma once

// A job's output lives in a few files, `output.0` to `output.8`, that only grow. They have no
// structure of their own: each result names its extents, with checksums. The server packs small
// output into segment 0, and slots share the others for large output, reserving space by extending
// the file under a lock. A file per task was rejected: it costs more than starting the process,
// and shared file systems cannot bear a million of them.

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"
#include "core/result.hpp"

namespace posse::spool {

inline constexpr std::uint32_t kSlotSegments = 8;
/// A length for each segment.
using Lengths = std::array<std::uint64_t, kSlotSegments + 1>;

class Spool {
 public:
  explicit Spool(std::string folder) : folder_(std::move(folder)) {}

  /// Moves the bytes of these outputs into segment 0, durably. On failure they stay as they were.
  void absorb(std::span<core::Output* const> outputs);

  /// A segment, opened for writing and created if need be. Valid until another is asked for.
  const File& writable(std::uint32_t segment);

  /// An extent's bytes, valid until the next call. Throws `Error` (damaged) if they have changed.
  std::string_view read(const core::Extent& extent);
  /// The last `bytes` of a stored stream, or all of it. Throws likewise.
  std::string read_tail(const core::Output& output, std::uint64_t bytes);
  /// Whether a stored stream is still what its task wrote.
  bool whole(const core::Output& output);
  /// A segment, opened for reading. Throws `Error` (damaged) if it is missing.
  const File& readable(std::uint32_t segment);

  /// Frees the space of these extents, where the file system can punch holes.
  void discard(std::vector<core::Extent> extents);
  /// Deletes all segments.
  void remove();
  /// Whether any segment is shorter than this, and making each at least that long.
  [[nodiscard]] bool lengths_below(const Lengths& lengths) const;
  void lengthen(const Lengths& lengths);

  [[nodiscard]] const std::string& folder() const { return folder_; }

 private:
  [[nodiscard]] std::string path(std::uint32_t segment) const;
  [[nodiscard]] bool shorter(std::uint32_t segment, std::uint64_t length) const;

  std::string folder_;
  // Only the segments used last stay open, because descriptors may be scarce.
  std::pair<std::uint32_t, std::optional<File>> writer_;
  std::pair<std::uint32_t, std::optional<File>> reader_;
  std::optional<std::uint64_t> packed_bytes_;  ///< The durable length of segment 0.

  /// Neighbours in segment 0 tend to be read together, so reads there run ahead.
  core::Extent window_;
  std::string buffer_;
};

}  // namespace posse::spool
