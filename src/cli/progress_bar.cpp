#include "cli/progress_bar.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "cli/stream.hpp"
#include "client/tasks.hpp"
#include "formats/units.hpp"

namespace posse::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxBarWidth = 30;

std::size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string rate_text(double per_second) {
  if (per_second >= 10) return fmt::format("{:.0f}/s", per_second);
  if (per_second >= 0.1) return fmt::format("{:.1f}/s", per_second);
  return fmt::format("{:.1f}/h", per_second * 3600);
}

}  // namespace

ProgressBar::ProgressBar(std::optional<std::uint64_t> expected)
    : expected_(expected), next_draw_(steady_now() + 100ms) {}

double ProgressBar::rate(core::Instant now) const {
  const std::chrono::duration<double> span = now - history_.front().first;
  const std::uint64_t tasks = history_.back().second - history_.front().second;
  return tasks == 0 ? 0 : static_cast<double>(tasks) / span.count();
}

void ProgressBar::update(const wire::Tally& tally, bool& open_line) {
  const core::Instant now = steady_now();
  const std::uint64_t done = tally.total - client::unfinished(tally);
  if (!tally.live) return;
  // A retry takes results back.
  if (!history_.empty() && done < history_.back().second) history_.clear();
  if (history_.empty() || done != history_.back().second) history_.emplace_back(now, done);
  // The rate is that of the last half minute, or of as long as it takes to see a few hundred ends.
  while (history_.size() > 200 && now - history_.front().first > 30s) history_.pop_front();
  if (now < next_draw_) return;
  // From the background, the bar would scribble over whatever else the user does.
  const pid_t foreground = ::tcgetpgrp(STDERR_FILENO);
  if (foreground >= 0 && foreground != ::getpgrp()) return;
  next_draw_ = now + 100ms;

  const std::uint64_t total = std::max(tally.total, expected_.value_or(0));
  const bool known = tally.inputs_complete || expected_;
  std::string text =
      fmt::format("{}/{}{}  {} running", done, total, known ? "" : "+", tally.running);
  if (tally.failed > 0) text += fmt::format("  {} failed", tally.failed);
  if (const double per_second = rate(now); per_second > 0) {
    text += "  " + rate_text(per_second);
    const double left_s = std::min(static_cast<double>(total - done) / per_second, 1e9);
    const std::chrono::seconds left(static_cast<std::int64_t>(left_s) + 1);
    if (known) text += "  " + formats::format_duration(left) + " left";
  }
  const std::size_t width = terminal_width() - 1;
  if (total > 0 && text.size() + 13 <= width) {
    const std::size_t cells = std::min(kMaxBarWidth, width - text.size() - 3);
    const std::size_t full = done * cells / total;
    text = "[" + std::string(full, '#') + std::string(cells - full, '.') + "] " + text;
  }
  print_error((std::exchange(open_line, false) ? "\n" : "\r") + text.substr(0, width) + "\x1b[K");
  drawn_ = true;
}

void ProgressBar::clear() {
  if (std::exchange(drawn_, false)) {
    print_error("\r\x1b[K");
    // Redrawn at once, or it would flicker between lines of output.
    next_draw_ = {};
  }
}

}  // namespace posse::cli
