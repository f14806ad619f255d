#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <utility>

#include "wire/requests.hpp"

namespace posse::cli {

/// One line on standard error, which must be a terminal.
class ProgressBar {
 public:
  /// `expected` is the number of tasks, if it is known before they have all been stored.
  explicit ProgressBar(std::optional<std::uint64_t> expected);

  /// Redraws, though not more often than an eye can follow. If the cursor is on an `open_line` of
  /// other text, it ends that line first.
  void update(const wire::Tally& tally, bool& open_line);
  /// Makes way for other text.
  void clear();

 private:
  [[nodiscard]] double rate(core::Instant now) const;

  std::optional<std::uint64_t> expected_;
  core::Instant next_draw_;
  /// The number of finished tasks at some recent times.
  std::deque<std::pair<core::Instant, std::uint64_t>> history_;
  bool drawn_ = false;
};

}  // namespace posse::cli
