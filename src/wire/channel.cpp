#include "wire/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

namespace posse::wire {
namespace {

Error gone() { return {Error::Cause::Unreachable, "the connection was closed"}; }

}  // namespace

void Channel::send(const Message& message) {
  std::string frame;
  encode(message, frame);
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t sent = ::send(fd(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) throw gone();
    if (sent > 0) rest.remove_prefix(sent);
  }
}

std::optional<Message> Channel::receive(int timeout_ms) {
  for (;;) {
    if (auto message = decoder_.next()) return message;
    pollfd watch{fd(), POLLIN, 0};
    if (timeout_ms >= 0 && ::poll(&watch, 1, timeout_ms) <= 0) return std::nullopt;
    const std::span<char> space = decoder_.space();
    const ssize_t got = ::recv(fd(), space.data(), space.size(), 0);
    if (got < 0 && errno == EINTR) return std::nullopt;
    if (got <= 0) throw gone();
    decoder_.filled(got);
  }
}

}  // namespace posse::wire
