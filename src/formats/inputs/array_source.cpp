#include "formats/inputs/array_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/error.hpp"

namespace posse::formats {
namespace {

constexpr std::size_t kMaxDigits = 32;

class ArrayParser {
 public:
  explicit ArrayParser(std::string_view text) : text_(text), rest_(text) {}

  std::vector<core::Inputs> spans() {
    std::vector<core::Inputs> all;
    std::uint64_t total = 0;
    do {
      all.push_back(span());
      total += all.back().count;
      if (total > kMaxRows) fail("that is more than 2^48 tasks; use a smaller range");
    } while (take(','));
    if (take('%')) fail("to limit how many tasks run at once, use -j instead of %");
    if (!rest_.empty()) fail_syntax();
    return all;
  }

 private:
  struct Number {
    std::int64_t value = 0;
    std::uint8_t padded_width = 0;
  };

  core::Inputs span() {
    const Number first = number();
    Number last = first;
    std::int64_t step = 1;
    if (take('-')) {
      last = number();
      if (take(':')) step = number().value;
    }
    if (last.value < first.value) {
      fail(fmt::format("the range runs backwards; write {}-{}", last.value, first.value));
    }
    if (step == 0) fail("a step of 0 never ends; use 1 or more");
    return {.count = static_cast<std::uint64_t>((last.value - first.value) / step) + 1,
            .columns = 1,
            .start = first.value,
            .step = step,
            .width = std::max(first.padded_width, last.padded_width)};
  }

  Number number() {
    skip_spaces();
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    if (digits.empty()) fail_syntax();
    Number parsed;
    const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), parsed.value);
    if (result.ec != std::errc() || digits.size() > kMaxDigits) {
      fail(fmt::format("{} is too large; use numbers below 2^63, of at most {} digits", digits,
                       kMaxDigits));
    }
    if (digits.size() > 1 && digits[0] == '0') {
      parsed.padded_width = static_cast<std::uint8_t>(digits.size());
    }
    rest_.remove_prefix(digits.size());
    skip_spaces();
    return parsed;
  }

  bool take(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size())); }

  [[noreturn]] void fail_syntax() const {
    fail("expected whole numbers from 0 up, written like 7, 1-1000, 1-1000:5 or 1,3,10-20");
  }
  [[noreturn]] void fail(std::string_view problem) const {
    throw bad_input(fmt::format("--array '{}': {}", text_, problem));
  }

  std::string_view text_;
  std::string_view rest_;
};

class ArraySource final : public RowSource {
 public:
  explicit ArraySource(std::vector<core::Inputs> spans) : spans_(std::move(spans)) {}

  [[nodiscard]] std::optional<std::uint64_t> size() const override {
    std::uint64_t total = 0;
    for (const core::Inputs& span : spans_) total += span.count;
    return total;
  }

  Pull next(bool /*wait*/, std::span<std::string_view> row) override {
    while (!cursor_ || cursor_->done()) {
      if (next_span_ == spans_.size()) return Pull::End;
      cursor_.emplace(spans_[next_span_++]);
    }
    row[0] = cursor_->next()[0];
    return Pull::Ready;
  }

  void rewind() override { next_span_ = 0; }

 private:
  std::vector<core::Inputs> spans_;
  std::size_t next_span_ = 0;
  std::optional<core::RowCursor> cursor_;
};

}  // namespace

std::vector<core::Inputs> parse_array(std::string_view text) { return ArrayParser(text).spans(); }

std::unique_ptr<RowSource> array_source(std::vector<core::Inputs> spans) {
  return std::make_unique<ArraySource>(std::move(spans));
}

}  // namespace posse::formats
