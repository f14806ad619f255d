#pragma once

#include <cerrno>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace posse {

/// The one way to report an expected failure. The message is for the user: it says what failed,
/// on which input, and what to do next.
class Error : public std::runtime_error {
 public:
  enum class Cause : std::uint8_t {
    BadInput,     ///< Wrong usage, or a file that cannot be understood.
    Unreachable,  ///< A peer is gone, silent or speaks another protocol.
    NoSpace,      ///< A disk or a quota is full; the same call may work later.
    Damaged,      ///< Stored bytes are not what was written.
    System,       ///< Any other refusal by the operating system.
  };

  Error(Cause cause, const std::string& message) : std::runtime_error(message), cause_(cause) {}

  [[nodiscard]] Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

[[nodiscard]] Error bad_input(const std::string& message);

/// "WHAT: No such file or directory", with the cause that `code` implies.
[[nodiscard]] Error system_error(std::string_view what, int code = errno);

}  // namespace posse
