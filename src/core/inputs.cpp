#include "core/inputs.hpp"

#include <algorithm>

namespace posse::core {
namespace {

std::size_t skip_values(const std::string& values, std::size_t offset, std::uint64_t count) {
  for (; count > 0; --count) offset = values.find('\0', offset) + 1;
  return offset;
}

// Unsigned, so that a product may wrap on its way to a sum that fits.
std::int64_t number_at(const Inputs& inputs, std::uint64_t index) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(inputs.start) +
                                   static_cast<std::uint64_t>(inputs.step) * index);
}

}  // namespace

void Inputs::append(std::span<const std::string_view> row) {
  for (const std::string_view value : row) values.append(value).push_back('\0');
  ++count;
}

Inputs Inputs::slice(std::uint64_t first, std::uint64_t rows) const {
  if (step != 0) return {rows, columns, {}, number_at(*this, first), step, width};
  const std::size_t from = skip_values(values, 0, first * columns);
  const std::size_t to =
      first + rows == count ? values.size() : skip_values(values, from, rows * columns);
  return {rows, columns, values.substr(from, to - from)};
}

bool Inputs::valid() const {
  if (step != 0) return columns == 1 && values.empty();
  if (columns == 0 || count == 0) return values.empty();
  const auto ends = static_cast<std::uint64_t>(std::ranges::count(values, '\0'));
  return ends % columns == 0 && ends / columns == count && values.back() == '\0';
}

void RowCursor::skip(std::uint64_t rows) {
  if (inputs_->step == 0) offset_ = skip_values(inputs_->values, offset_, rows * inputs_->columns);
  index_ += rows;
}

std::span<const std::string_view> RowCursor::next() {
  if (inputs_->step != 0) {
    number_ = std::to_string(number_at(*inputs_, index_));
    if (number_.size() < inputs_->width) {
      number_.insert(number_[0] == '-' ? 1 : 0, inputs_->width - number_.size(), '0');
    }
    row_[0] = number_;
  } else {
    for (std::string_view& value : row_) {
      value = &inputs_->values[offset_];
      offset_ += value.size() + 1;
    }
  }
  ++index_;
  return row_;
}

}  // namespace posse::core
