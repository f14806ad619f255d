#pragma once

#include <functional>
#include <string>

#include "wire/channel.hpp"

namespace posse::client {

using Notice = std::function<void(const std::string&)>;

/// Requests to a server, one at a time.
class Connection {
 public:
  /// `on_trouble` hears why storing has to wait. `on_wait` is called about ten times a second
  /// while an answer is awaited, and after each signal; it may throw to give up.
  explicit Connection(Fd socket, Notice on_trouble = {}, std::function<void()> on_wait = {})
      : channel_(std::move(socket)),
        on_trouble_(std::move(on_trouble)),
        on_wait_(std::move(on_wait)) {}

  /// Throws the server's refusal as an `Error`.
  template <typename Answer>
  Answer call(const wire::Message& request) {
    wire::Message answer = exchange(request);
    if (auto* expected = std::get_if<Answer>(&answer)) return std::move(*expected);
    throw Error(Error::Cause::Unreachable, "the server answered another question");
  }

  /// Sends a request whose answer nobody waits for, as the last use of this connection.
  void tell(const wire::Message& request) { channel_.send(request); }
  /// Makes a call in another thread fail.
  void shut() const;

 private:
  wire::Message exchange(const wire::Message& request);

  wire::Channel channel_;
  Notice on_trouble_;
  std::function<void()> on_wait_;
};

}  // namespace posse::client
