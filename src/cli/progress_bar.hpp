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

  /// Redraws, though not more often than an eye can follow.
  void update(const wire::Tally& tally);
  /// Makes way for other text.
  void clear();
  /// Whether the cursor is after text with no newline, which the bar must not overwrite.
  void set_open_line(bool open) { open_line_ = open; }
  /// Makes way for a message, on a line of its own.
  void break_line();

 private:
  [[nodiscard]] double rate() const;

  std::optional<std::uint64_t> expected_;
  core::Instant next_draw_;
  /// The number of finished tasks at some recent times.
  std::deque<std::pair<core::Instant, std::uint64_t>> history_;
  bool drawn_ = false;
  bool open_line_ = false;
};

}  // namespace posse::cli
