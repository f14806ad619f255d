#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace posse::formats {

/// Linux allows 128 KiB for one argument or variable, including a variable's name.
inline constexpr std::size_t kMaxValueBytes = 131000;
inline constexpr std::uint64_t kMaxRows = std::uint64_t{1} << 48;

/// The answer to a request for more.
enum class Pull : std::uint8_t {
  Ready,
  /// A pipe has nothing yet. After a request that may wait, this means the wait was called off.
  Later,
  End,
};

using Notice = std::function<void(const std::string&)>;

/// The rows of one input source, one at a time.
class RowSource {
 public:
  RowSource() = default;
  RowSource(const RowSource&) = delete;
  RowSource& operator=(const RowSource&) = delete;
  virtual ~RowSource() = default;

  /// A name per column; empty for a column that has only its number.
  [[nodiscard]] virtual std::vector<std::string> columns() const { return {""}; }
  /// The number of rows, if it is known without reading them.
  [[nodiscard]] virtual std::optional<std::uint64_t> size() const { return std::nullopt; }

  /// Fills `row`, which has a place per column, with views that last until the next call.
  virtual Pull next(bool wait, std::span<std::string_view> row) = 0;
  /// Starts again, once `next` has reported the end.
  virtual void rewind() = 0;
};

}  // namespace posse::formats
