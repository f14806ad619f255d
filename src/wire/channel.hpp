#pragma once

#include <optional>

#include "base/file.hpp"
#include "wire/messages.hpp"

namespace posse::wire {

/// Messages over a blocking socket, for those who have no event loop.
/// Each call throws `Error` (unreachable) once the other end is gone.
class Channel {
 public:
  explicit Channel(Fd socket) : socket_(std::move(socket)) {}

  void send(const Message& message);
  /// Waits up to `timeout_ms`, or for ever if that is negative. A signal ends the wait early.
  std::optional<Message> receive(int timeout_ms);
  /// A message that was read along with an earlier one, which `poll` would not reveal.
  std::optional<Message> buffered() { return decoder_.next(); }

  [[nodiscard]] int fd() const { return socket_.get(); }

 private:
  Fd socket_;
  Decoder decoder_;
};

}  // namespace posse::wire
