#include "formats/inputs/input_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"

namespace posse::formats {
namespace {

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
constexpr std::string_view kLittleEndianMark = "\xFF\xFE";
constexpr std::string_view kBigEndianMark = "\xFE\xFF";

}  // namespace

InputText::InputText(InputBytes bytes, bool exact)
    : bytes_(std::move(bytes)),
      first_mode_(exact ? Mode::Bytes : Mode::Undecided),
      mode_(first_mode_) {}

Pull InputText::read(bool wait, std::string_view& chunk) {
  if (invalid_) fail_decoding();
  const Pull pull = bytes_.read(wait, chunk);
  if (mode_ == Mode::Bytes || pull == Pull::Later) return pull;
  if (pull == Pull::Ready) {
    held_ += chunk;
    chunk = mode_ == Mode::Utf16 ? decode() : start();
    return Pull::Ready;
  }
  if (held_.empty()) return Pull::End;
  if (mode_ == Mode::Utf16) fail_decoding();
  mode_ = Mode::Bytes;
  chunk = held_;
  return Pull::Ready;
}

void InputText::rewind() {
  bytes_.rewind();
  mode_ = first_mode_;
  held_.clear();
  decoded_lines_ = 0;
}

std::string_view InputText::start() {
  for (const std::string_view mark : {kUtf8Mark, kLittleEndianMark, kBigEndianMark}) {
    if (held_.size() < mark.size() && mark.starts_with(held_)) return {};
  }
  const bool little = held_.starts_with(kLittleEndianMark);
  if (!little && !held_.starts_with(kBigEndianMark)) {
    mode_ = Mode::Bytes;
    return std::string_view(held_).substr(held_.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0);
  }
  if (!decoder_) {
    iconv_t decoder = ::iconv_open("UTF-8", little ? "UTF-16LE" : "UTF-16BE");
    if (reinterpret_cast<std::intptr_t>(decoder) == -1) {
      throw bad_input(name() + " is UTF-16, which this system cannot decode; save it as UTF-8");
    }
    decoder_.reset(decoder);
  }
  mode_ = Mode::Utf16;
  held_.erase(0, kLittleEndianMark.size());
  return decode();
}

std::string_view InputText::decode() {
  decoded_.resize(held_.size() * 2);
  char* in = held_.data();
  char* out = decoded_.data();
  std::size_t in_left = held_.size();
  std::size_t out_left = decoded_.size();
  const std::size_t result = ::iconv(decoder_.get(), &in, &in_left, &out, &out_left);
  // Reported by the next read, so that the good text before it is used first.
  invalid_ = result == static_cast<std::size_t>(-1) && errno == EILSEQ;
  held_.erase(0, held_.size() - in_left);
  decoded_.resize(decoded_.size() - out_left);
  decoded_lines_ += std::ranges::count(decoded_, '\n');
  return decoded_;
}

void InputText::fail_decoding() const {
  throw bad_input(
      fmt::format("{}, line {}: the text starts as UTF-16 but is not valid here; save it as UTF-8",
                  name(), decoded_lines_ + 1));
}

}  // namespace posse::formats
