#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace posse::formats {

/// "512M", "4G", "4GiB", "1.5g": all powers of 1024. Throws `Error` (bad input).
[[nodiscard]] std::uint64_t parse_size(std::string_view text);

/// "250ms", "90s", "2h", "1h30m", "1:30:00"; a bare number is seconds. Throws `Error` (bad input).
[[nodiscard]] std::chrono::microseconds parse_duration(std::string_view text);

/// "512 B", "1.5 GiB".
[[nodiscard]] std::string format_size(std::uint64_t bytes);

/// "250ms", "1.5s", "2m05s", "3h20m".
[[nodiscard]] std::string format_duration(std::chrono::microseconds duration);

}  // namespace posse::formats
