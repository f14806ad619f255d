#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.hpp"
#include "client/interrupt.hpp"

namespace posse::cli {

/// Thrown by a `Stream` whose reader has gone, or that was stuck when the user interrupted.
struct StreamEnded {
  bool reader_gone = false;
};

/// Buffered writing to standard output or error. Call `flush` at the end.
class Stream {
 public:
  /// With an `interrupt`, a file whose disk is full is waited for.
  explicit Stream(int fd, const client::Interrupt* interrupt = nullptr)
      : fd_(fd), interrupt_(interrupt) {}

  void write(std::string_view bytes);
  /// Writes part of a file without reading it here, and returns false if the system cannot.
  /// A pipe is given the file's own pages, so they must not change until they have been read.
  bool splice(const File& file, std::uint64_t offset, std::uint64_t length);
  void flush();

  /// Whether the last byte since the last call was other than a newline; nothing if none came.
  std::optional<bool> take_open_line() { return std::exchange(open_line_, std::nullopt); }

 private:
  void put(std::string_view bytes);
  void recover(int error);

  int fd_;
  const client::Interrupt* interrupt_;
  std::string buffer_;
  std::optional<bool> open_line_;
  bool told_of_disk_ = false;
};

/// Prints "posse: TEXT" on standard error, unless that is what was printed last.
void say(const std::string& text);
/// Prints on standard error, and does not mind if it cannot.
void print_error(std::string_view text);
/// Prints one line on standard output.
void print_line(const std::string& line);

}  // namespace posse::cli
