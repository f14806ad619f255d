#include "formats/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/error.hpp"

namespace posse::formats {
namespace {

// Wide enough that an amount is computed exactly first and checked against its limit after.
using Amount = __uint128_t;
constexpr Amount kTooLarge = Amount{1} << 64;

constexpr std::uint64_t kMillisecond = 1000;
constexpr std::uint64_t kSecond = 1000 * kMillisecond;
constexpr std::uint64_t kMinute = 60 * kSecond;
constexpr std::uint64_t kHour = 60 * kMinute;
constexpr std::uint64_t kDay = 24 * kHour;
// A century, which can still be added to a clock that counts nanoseconds.
constexpr std::uint64_t kLongest = 36525 * kDay;

constexpr std::string_view kDigits = "0123456789";

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string_view take_any_of(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

bool take(std::string_view& text, char c) {
  if (!text.starts_with(c)) return false;
  text.remove_prefix(1);
  return true;
}

struct Decimal {
  std::string_view whole;
  std::string_view fraction;

  // Rounds up, because zero usually means "no limit".
  [[nodiscard]] Amount times(std::uint64_t unit) const {
    Amount units = 0;
    for (const char digit : whole) units = std::min(units * 10 + (digit - '0'), kTooLarge);
    Amount part = 0;
    for (std::size_t i = fraction.size(); i-- > 0;) {
      part = (part + Amount{unit} * (fraction[i] - '0') + 9) / 10;
    }
    return std::min(units * unit + part, kTooLarge);
  }
};

std::optional<Decimal> take_decimal(std::string_view& text) {
  Decimal number{take_any_of(text, kDigits), {}};
  if (take(text, '.')) number.fraction = take_any_of(text, kDigits);
  if (number.whole.empty() && number.fraction.empty()) return std::nullopt;
  return number;
}

std::string_view take_unit(std::string_view& text) {
  take_any_of(text, " ");
  const std::string_view unit = take_any_of(text, "abcdefghijklmnopqrstuvwxyz");
  take_any_of(text, " ");
  return unit;
}

std::optional<std::uint64_t> bytes_in(std::string_view unit) {
  if (unit.empty() || unit == "b") return 1;
  const std::size_t power = std::string_view("kmgtpe").find(unit[0]);
  unit.remove_prefix(1);
  if (power == std::string_view::npos) return std::nullopt;
  if (!unit.empty() && unit != "b" && unit != "i" && unit != "ib") return std::nullopt;
  return std::uint64_t{1024} << (10 * power);
}

std::optional<std::uint64_t> microseconds_in(std::string_view unit) {
  if (unit == "us") return 1;
  if (unit == "ms") return kMillisecond;
  if (unit == "s" || unit == "sec") return kSecond;
  if (unit == "m" || unit == "min") return kMinute;
  if (unit == "h" || unit == "hr") return kHour;
  if (unit == "d") return kDay;
  return std::nullopt;
}

// "90" or "1h30m". Units must descend, and "1h30" is refused rather than guessed at.
std::optional<Amount> sum_of_terms(std::string_view text) {
  Amount total = 0;
  std::optional<std::uint64_t> previous;
  do {
    const std::optional<Decimal> number = take_decimal(text);
    if (!number) return std::nullopt;
    if (text.empty() && !previous) return number->times(kSecond);
    const std::optional<std::uint64_t> unit = microseconds_in(take_unit(text));
    if (!unit || (previous && *unit >= *previous)) return std::nullopt;
    total += number->times(*unit);
    previous = unit;
  } while (!text.empty());
  return total;
}

// M:SS, H:MM:SS or D-H:MM:SS, as batch systems write them.
std::optional<Amount> clock_time(std::string_view text) {
  const auto colons = std::ranges::count(text, ':');
  if (colons > 2) return std::nullopt;
  Amount total = 0;
  if (text.find('-') != std::string_view::npos) {
    const std::optional<Decimal> days = take_decimal(text);
    if (!days || !take(text, '-') || colons != 2) return std::nullopt;
    total = days->times(kDay);
  }
  const std::uint64_t first = colons == 2 ? kHour : kMinute;
  for (std::uint64_t unit = first; unit >= kSecond; unit /= 60) {
    const std::optional<Decimal> number = take_decimal(text);
    if (!number || (unit != first && number->times(unit) >= Amount{60} * unit)) return std::nullopt;
    if (unit == kSecond ? !text.empty() : !take(text, ':')) return std::nullopt;
    total += number->times(unit);
  }
  return total;
}

}  // namespace

std::uint64_t parse_size(std::string_view text) {
  const std::string lower = lower_case(text);
  std::string_view rest = lower;
  const std::optional<Decimal> number = take_decimal(rest);
  const std::optional<std::uint64_t> unit = bytes_in(take_unit(rest));
  if (!number || !unit || !rest.empty()) {
    throw bad_input(fmt::format("'{}' is not a size; write it like 512M, 1.5G or 4GiB", text));
  }
  const Amount bytes = number->times(*unit);
  if (bytes >= kTooLarge) {
    throw bad_input(fmt::format("the size '{}' is too large; keep it under 16 EiB", text));
  }
  return static_cast<std::uint64_t>(bytes);
}

std::chrono::microseconds parse_duration(std::string_view text) {
  const std::optional<Amount> total =
      text.find(':') == std::string_view::npos ? sum_of_terms(lower_case(text)) : clock_time(text);
  if (!total) {
    throw bad_input(
        fmt::format("'{}' is not a time; write it like 250ms, 90s, 1h30m or 1:30:00", text));
  }
  if (*total > kLongest) {
    throw bad_input(fmt::format("the time '{}' is too long; keep it under 100 years", text));
  }
  return std::chrono::microseconds(static_cast<std::int64_t>(*total));
}

std::string format_size(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  double amount = static_cast<double>(bytes) / 1024;
  std::size_t power = 0;
  // The threshold is what would be printed as 1024.0.
  for (; amount >= 1023.95; ++power) amount /= 1024;
  std::string number = fmt::format("{:.1f}", amount);
  if (number.ends_with(".0")) number.resize(number.size() - 2);
  return fmt::format("{} {}iB", number, std::string_view("KMGTPE")[power]);
}

std::string format_duration(std::chrono::microseconds duration) {
  // Two nodes' clocks can disagree enough to make a short time negative.
  if (duration.count() <= 0) return "0s";
  const auto rounded = [&](std::uint64_t unit) {
    return (static_cast<std::uint64_t>(duration.count()) + unit / 2) / unit;
  };
  if (const auto micros = rounded(1); micros < 1000) return fmt::format("{}us", micros);
  if (const auto millis = rounded(kMillisecond); millis < 1000) return fmt::format("{}ms", millis);
  if (const auto tenths = rounded(kSecond / 10); tenths < 600) {
    return tenths % 10 == 0 ? fmt::format("{}s", tenths / 10)
                            : fmt::format("{}.{}s", tenths / 10, tenths % 10);
  }
  if (const auto seconds = rounded(kSecond); seconds < 3600) {
    return fmt::format("{}m{:02}s", seconds / 60, seconds % 60);
  }
  if (const auto minutes = rounded(kMinute); minutes < kDay / kMinute) {
    return fmt::format("{}h{:02}m", minutes / 60, minutes % 60);
  }
  return fmt::format("{}d{:02}h", rounded(kHour) / 24, rounded(kHour) % 24);
}

}  // namespace posse::formats
