#include "client/connection.hpp"

#include <sys/socket.h>

namespace posse::client {

wire::Message Connection::exchange(const wire::Message& request) {
  channel_.send(request);
  for (;;) {
    std::optional<wire::Message> message = channel_.receive(on_wait_ ? 100 : -1);
    if (!message) {
      if (on_wait_) on_wait_();
    } else if (const auto* trouble = std::get_if<wire::Trouble>(&*message)) {
      if (on_trouble_) on_trouble_(trouble->text);
    } else if (const auto* refusal = std::get_if<wire::Refusal>(&*message)) {
      throw Error(refusal->cause, refusal->text);
    } else {
      return std::move(*message);
    }
  }
}

void Connection::shut() const { ::shutdown(channel_.fd(), SHUT_RDWR); }

}  // namespace posse::client
