#include "formats/inputs/list_source.hpp"

#include <fmt/core.h>

#include "base/error.hpp"

namespace posse::formats {
namespace {

class ListSource final : public RowSource {
 public:
  explicit ListSource(std::vector<std::string> values) : values_(std::move(values)) {}

  [[nodiscard]] std::optional<std::uint64_t> size() const override { return values_.size(); }

  Pull next(bool /*wait*/, std::span<std::string_view> row) override {
    if (index_ == values_.size()) return Pull::End;
    row[0] = values_[index_++];
    return Pull::Ready;
  }

  void rewind() override { index_ = 0; }

 private:
  std::vector<std::string> values_;
  std::size_t index_ = 0;
};

}  // namespace

std::unique_ptr<RowSource> list_source(std::vector<std::string> values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i].size() <= kMaxValueBytes && values[i].find('\0') == std::string::npos) continue;
    throw bad_input(fmt::format(
        "value {} after ::: cannot be an argument, which holds at most {} bytes and no NUL; give "
        "the task the name of a file instead",
        i + 1, kMaxValueBytes));
  }
  return std::make_unique<ListSource>(std::move(values));
}

}  // namespace posse::formats
