#pragma once

#include <chrono>

namespace posse {

[[nodiscard]] inline auto steady_now() {
  return std::chrono::floor<std::chrono::microseconds>(std::chrono::steady_clock::now());
}

[[nodiscard]] inline auto wall_now() {
  return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
}

}  // namespace posse
