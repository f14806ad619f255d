#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/inputs.hpp"

namespace posse::formats {

/// One source of inputs, as named on the command line.
struct Source {
  enum class Kind : std::uint8_t { List, Lines, Array, Table };

  Kind kind = Kind::List;
  /// The values of a list; otherwise one element: a path ("-" is standard input) or a range.
  std::vector<std::string> words;
  /// Advances together with the source before it, instead of multiplying it.
  bool linked = false;
};

struct InputOptions {
  bool null_separated = false;
  /// Once this descriptor is readable, a reader that waits for a pipe gives up, as at its end, but
  /// drops an unfinished line.
  int stop_fd = -1;
  /// Told of what is allowed but probably not meant.
  std::function<void(const std::string&)> notice;
};

/// The product of some sources, the last varying fastest, in constant memory.
class InputReader {
 public:
  /// Checks everything that can be checked without waiting for a pipe; throws `Error` (bad input).
  /// With no sources there is one row, of no columns.
  InputReader(const std::vector<Source>& sources, const InputOptions& options);
  InputReader(const InputReader&) = delete;
  InputReader& operator=(const InputReader&) = delete;
  ~InputReader();

  /// A name per column; empty for a column that has only its number.
  [[nodiscard]] const std::vector<std::string>& columns() const;
  /// The number of rows, unless a pipe has yet to tell.
  [[nodiscard]] std::optional<std::uint64_t> size() const;

  /// The next rows, or nothing at the end. Waits for one row but never for a second. Listed rows
  /// come about 64 KiB at a time; each span of an array that stands alone comes whole.
  std::optional<core::Inputs> next();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace posse::formats
