#include "formats/inputs/line_source.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/error.hpp"
#include "formats/inputs/input_text.hpp"

namespace posse::formats {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

class LineSource final : public RowSource {
 public:
  LineSource(InputBytes bytes, bool null_separated, Notice notice)
      : text_(std::move(bytes), null_separated),
        ending_(null_separated ? '\0' : '\n'),
        notice_(std::move(notice)) {}

  Pull next(bool wait, std::span<std::string_view> row) override {
    std::size_t end = 0;
    while ((end = rest_.find(ending_)) == kNowhere) {
      hold(std::exchange(rest_, {}));
      std::string_view chunk;
      const Pull pull = text_.read(wait, chunk);
      if (pull == Pull::Later || (pull == Pull::End && unfinished_.empty())) return pull;
      if (pull == Pull::End) {
        row[0] = last_line();
        return Pull::Ready;
      }
      rest_ = chunk;
      chunk_has_nul_ = by_lines() && chunk.find('\0') != kNowhere;
    }

    std::string_view line = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    if (chunk_has_nul_) refuse_nul(line);
    if (!unfinished_.empty()) line = join(line);
    if (line.ends_with('\r') && by_lines()) line.remove_suffix(1);
    accept(line);
    row[0] = line;
    return Pull::Ready;
  }

  void rewind() override {
    text_.rewind();
    line_number_ = 1;
  }

 private:
  [[nodiscard]] bool by_lines() const { return ending_ == '\n'; }

  [[nodiscard]] std::string here(std::string_view message) const {
    return fmt::format("{}, {} {}: {}", text_.name(), by_lines() ? "line" : "input", line_number_,
                       message);
  }

  // Checked as it arrives, so that an endless line is refused without waiting for its end.
  void hold(std::string_view part) {
    if (chunk_has_nul_) refuse_nul(part);
    unfinished_ += part;
    // The extra byte may be the CR of a line ending.
    if (unfinished_.size() > kMaxValueBytes + 1) refuse_length();
  }

  std::string_view join(std::string_view tail) {
    joined_.swap(unfinished_.append(tail));
    unfinished_.clear();
    return joined_;
  }

  // The wrong separator leaves a whole file as one unended line, so this is where it shows.
  std::string_view last_line() {
    const std::string_view line = join({});
    if (by_lines() && line.find('\r') != kNowhere) {
      mention(told_ending_, "a lone CR does not end a line; save the file with LF or CRLF endings");
    } else if (line_number_ == 1 && line.ends_with('\n')) {
      mention(told_ending_, "all of it is one input, as it holds no NUL; to read lines, drop -0");
    }
    accept(line);
    return line;
  }

  void accept(std::string_view line) {
    if (line.size() > kMaxValueBytes) refuse_length();
    if (by_lines() && line.empty()) {
      mention(told_blank_, "a blank line gives its task an empty input");
    } else if (by_lines() && (line.back() == ' ' || line.back() == '\t')) {
      mention(told_space_, "the space at the end of the line is part of the input");
    }
    ++line_number_;
  }

  void mention(bool& told, std::string_view message) const {
    if (!std::exchange(told, true)) notice_(here(message));
  }

  void refuse_nul(std::string_view part) const {
    if (part.find('\0') == kNowhere) return;
    throw bad_input(
        here("a NUL byte cannot be part of an input; if NULs separate the inputs, as after "
             "find -print0, add -0"));
  }

  [[noreturn]] void refuse_length() const {
    throw bad_input(here(fmt::format(
        "longer than the {} bytes that one argument can hold; check that inputs end with {}, or "
        "give the task the name of a file instead",
        kMaxValueBytes, by_lines() ? "LF or CRLF" : "a NUL")));
  }

  InputText text_;
  char ending_;
  Notice notice_;
  std::string_view rest_;
  bool chunk_has_nul_ = false;
  std::string unfinished_;
  std::string joined_;
  std::uint64_t line_number_ = 1;
  bool told_blank_ = false;
  bool told_space_ = false;
  bool told_ending_ = false;
};

}  // namespace

std::unique_ptr<RowSource> line_source(InputBytes bytes, bool null_separated, Notice notice) {
  return std::make_unique<LineSource>(std::move(bytes), null_separated, std::move(notice));
}

}  // namespace posse::formats
