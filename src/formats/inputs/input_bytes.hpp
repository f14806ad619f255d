#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/file.hpp"
#include "formats/inputs/row_source.hpp"

namespace posse::formats {

/// The bytes of a file or a pipe, the same on every pass.
///
/// Tasks may change a file between passes. A private copy would rule that out, but costs the
/// file's size in a temporary folder that is often memory. Instead, the first pass fixes the length
/// and a hash of each block, and later passes refuse a block that differs before any of it is used.
class InputBytes {
 public:
  /// "-" is standard input. A wait for a pipe is called off once `stop_fd` is readable.
  InputBytes(const std::string& path, int stop_fd);

  /// What to call this input in a message.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// Whether the bytes arrive in their own time, and only once: a pipe, socket or device.
  [[nodiscard]] bool is_stream() const { return is_stream_; }
  /// Whether the two would take bytes from each other, as "-" and /dev/stdin may.
  [[nodiscard]] bool shares_pipe_with(const InputBytes& other) const;

  /// Lets a stream be rewound, by copying it to an unlinked temporary file. Call before `read`.
  void keep_copy();

  /// Sets `chunk` to the next bytes, at least one, which last until the next call.
  Pull read(bool wait, std::string_view& chunk);
  /// Starts again, once `read` has reported the end.
  void rewind();

 private:
  Pull read_stream(bool wait, std::string_view& chunk);
  Pull read_block(std::string_view& chunk);
  void load_block();

  std::string name_;
  Fd fd_;
  int stop_fd_;
  bool is_stream_ = false;
  bool stream_ended_ = false;
  std::optional<std::pair<dev_t, ino_t>> pipe_;
  Fd copy_;
  std::string copy_name_;

  off_t start_ = 0;
  std::optional<std::uint64_t> length_;
  std::vector<std::size_t> hashes_;
  std::size_t next_block_ = 0;
  std::optional<std::size_t> loaded_block_;
  std::string buffer_;
};

}  // namespace posse::formats
