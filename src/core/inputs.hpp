#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace posse::core {

/// The inputs of consecutive tasks: one row per task, one value per column.
struct Inputs {
  std::uint64_t count = 0;
  std::uint32_t columns = 0;
  /// Listed rows: every value followed by a NUL, the one byte that an argument cannot hold.
  std::string values;
  /// With a step, the rows are the numbers start, start + step, ... padded with zeros to `width`,
  /// and take no memory.
  std::int64_t start = 0;
  std::int64_t step = 0;
  std::uint8_t width = 0;

  /// Adds a listed row of `columns` values.
  void append(std::span<const std::string_view> row);
  /// The `rows` rows from row `first` on.
  [[nodiscard]] Inputs slice(std::uint64_t first, std::uint64_t rows) const;
  /// Whether the fields agree with each other. Check this on whatever a peer or a disk supplied.
  [[nodiscard]] bool valid() const;

  bool operator==(const Inputs&) const = default;
};

/// Walks the rows of an `Inputs` that outlives it.
class RowCursor {
 public:
  explicit RowCursor(const Inputs& inputs) : inputs_(&inputs), row_(inputs.columns) {}

  [[nodiscard]] bool done() const { return index_ == inputs_->count; }
  /// The number of rows passed so far.
  [[nodiscard]] std::uint64_t index() const { return index_; }
  void skip(std::uint64_t rows);
  /// The next row, valid until the next call. Needs `!done()`.
  std::span<const std::string_view> next();

 private:
  const Inputs* inputs_;
  std::uint64_t index_ = 0;
  std::size_t offset_ = 0;
  std::string number_;
  std::vector<std::string_view> row_;
};

}  // namespace posse::core
