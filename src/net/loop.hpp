#pragma once

// The event loop and what runs on it. Asio is slow to compile, so none of it shows here.
// All of this belongs to the loop's thread, except `Loop::post` and `Loop::stop`. No handler is
// called after its object is destroyed, and a handler may destroy its own object.

#include <functional>
#include <memory>

#include "base/file.hpp"
#include "wire/messages.hpp"

namespace posse::net {

class Loop {
 public:
  Loop();
  ~Loop();

  /// Runs handlers until `stop`. An exception from one comes out here; it may be run again.
  void run();
  void stop();
  void post(std::function<void()> work);

 private:
  friend class Timer;
  friend class Link;
  friend class Listener;
  struct State;
  std::unique_ptr<State> state_;
};

class Timer {
 public:
  Timer(Loop& loop, std::function<void()> on_time);
  ~Timer();

  /// Has the handler called by `time`. If it is due earlier already, that stands.
  void call_by(core::Instant time);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Messages over a stream socket.
class Link {
 public:
  /// `on_close` is called once, when the other end has gone or has sent something unreadable.
  Link(Loop& loop, Fd socket, std::function<void(wire::Message)> on_message,
       std::function<void()> on_close);
  ~Link();

  /// Never blocks. What is sent to a closed link is dropped.
  void send(const wire::Message& message);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Accepts this user's connections on a local socket, and no one else's.
class Listener {
 public:
  /// Visitors wait in the backlog while `has_room` says no.
  Listener(Loop& loop, Fd socket, std::function<void(Fd)> on_connection,
           std::function<bool()> has_room);
  ~Listener();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace posse::net
