#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/result.hpp"
#include "spool/checksum.hpp"
#include "spool/spool.hpp"

namespace posse::spool {

/// Collects one stream of one task: in memory while it is small, and then in a segment.
class Capture {
 public:
  static constexpr std::size_t kMaxInlineBytes = 32 << 10;

  /// The caller must sync the segment before it lets anyone know of the extents.
  Capture(Spool& spool, std::uint32_t segment) : spool_(&spool), segment_(segment) {}

  /// Consumes `bytes` from the front. If it throws, they hold what is left for another try.
  void add(std::string_view& bytes);
  core::Output finish();

 private:
  void spill(std::string_view& bytes);
  void reserve();
  void close_extent();

  Spool* spool_;
  std::uint32_t segment_;
  core::Output output_;
  core::Extent open_;           ///< Being written.
  std::uint32_t reserved_ = 0;  ///< The room that `open_` has.
  std::optional<Checksum> checksum_;
};

}  // namespace posse::spool
