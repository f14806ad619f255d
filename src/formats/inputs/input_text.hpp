#pragma once

#include <iconv.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "formats/inputs/input_bytes.hpp"

namespace posse::formats {

/// An input without its byte-order mark. If the mark says UTF-16, the text is turned into UTF-8;
/// any other bytes pass unchanged.
class InputText {
 public:
  /// With `exact`, not even a byte-order mark is touched.
  InputText(InputBytes bytes, bool exact);

  [[nodiscard]] const std::string& name() const { return bytes_.name(); }
  /// Sets `chunk` to the next text, perhaps none, which lasts until the next call.
  Pull read(bool wait, std::string_view& chunk);
  void rewind();

 private:
  enum class Mode : std::uint8_t { Undecided, Bytes, Utf16 };
  struct CloseDecoder {
    void operator()(iconv_t decoder) const { ::iconv_close(decoder); }
  };

  std::string_view start();
  std::string_view decode();
  [[noreturn]] void fail_decoding() const;

  InputBytes bytes_;
  Mode first_mode_;
  Mode mode_;
  std::unique_ptr<void, CloseDecoder> decoder_;
  /// Bytes that mean nothing yet: part of a mark or of a character.
  std::string held_;
  std::string decoded_;
  std::uint64_t decoded_lines_ = 0;
  bool invalid_ = false;
};

}  // namespace posse::formats
