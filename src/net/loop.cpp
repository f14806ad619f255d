#include "net/loop.hpp"

#include <sys/socket.h>

#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/local/stream_protocol.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/write.hpp>

#include "base/socket.hpp"

namespace posse::net {

using Local = asio::local::stream_protocol;

struct Loop::State {
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> work{context.get_executor()};
};

Loop::Loop() : state_(std::make_unique<State>()) {}
Loop::~Loop() = default;
void Loop::run() { state_->context.run(); }
void Loop::stop() { state_->context.stop(); }
void Loop::post(std::function<void()> work) { asio::post(state_->context, std::move(work)); }

struct Timer::State {
  asio::steady_timer timer;
  std::function<void()> on_time;
  core::Instant due = core::Instant::max();
};

Timer::Timer(Loop& loop, std::function<void()> on_time)
    : state_(std::make_shared<State>(
          State{asio::steady_timer(loop.state_->context), std::move(on_time)})) {}

Timer::~Timer() = default;

void Timer::call_by(core::Instant time) {
  if (time >= state_->due) return;
  state_->due = time;
  state_->timer.expires_at(time);
  state_->timer.async_wait([weak = std::weak_ptr(state_)](std::error_code cancelled) {
    if (const auto state = weak.lock(); state && !cancelled) {
      state->due = core::Instant::max();
      state->on_time();
    }
  });
}

struct Link::State : std::enable_shared_from_this<State> {
  State(asio::io_context& context, Fd fd) : socket(context, Local(), fd.release()) {
    socket.non_blocking(true);
  }

  void read() {
    const std::span<char> space = decoder.space();
    socket.async_read_some(asio::buffer(space.data(), space.size()),
                           [self = shared_from_this()](std::error_code error, std::size_t bytes) {
                             self->decoder.filled(bytes);
                             if (!self->socket.is_open()) return;
                             if (!error && self->deliver()) return self->read();
                             if (self->close()) self->on_close();
                           });
  }

  bool deliver() {
    while (socket.is_open()) {
      std::optional<wire::Message> message;
      try {
        message = decoder.next();
      } catch (const Error& error) {
        send(wire::Refusal{error.cause(), error.what()});
        return false;
      }
      if (!message) return true;
      on_message(std::move(*message));
    }
    return false;
  }

  void send(const wire::Message& message) {
    wire::encode(message, queued);
    if (!writing.empty()) return;
    // Usually it all fits, and then the loop need not be troubled.
    std::error_code ignored;
    queued.erase(0, socket.write_some(asio::buffer(queued), ignored));
    write();
  }

  void write() {
    writing = std::exchange(queued, {});
    if (writing.empty()) return;
    // After an error, reading goes on to the end of what the peer had sent, and closes the link.
    asio::async_write(socket, asio::buffer(writing),
                      [self = shared_from_this()](std::error_code, std::size_t) { self->write(); });
  }

  /// Returns whether it was open.
  bool close() {
    const bool was_open = socket.is_open();
    std::error_code ignored;
    socket.close(ignored);
    return was_open;
  }

  Local::socket socket;
  std::function<void(wire::Message)> on_message;
  std::function<void()> on_close;
  wire::Decoder decoder;
  std::string queued;
  std::string writing;
};

Link::Link(Loop& loop, Fd socket, std::function<void(wire::Message)> on_message,
           std::function<void()> on_close)
    : state_(std::make_shared<State>(loop.state_->context, std::move(socket))) {
  state_->on_message = std::move(on_message);
  state_->on_close = std::move(on_close);
  state_->read();
}

Link::~Link() { state_->close(); }

void Link::send(const wire::Message& message) { state_->send(message); }

struct Listener::State : std::enable_shared_from_this<State> {
  State(asio::io_context& context, Fd fd)
      : acceptor(context, Local(), fd.release()), pause(context) {}

  void accept() {
    const auto again = [weak = weak_from_this()](std::error_code) {
      if (const auto self = weak.lock()) self->accept();
    };
    while (has_room()) {
      // Asio's own accept would leave the descriptor open across an exec.
      Fd socket(::accept4(acceptor.native_handle(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!socket && errno == EAGAIN) return acceptor.async_wait(Local::acceptor::wait_read, again);
      if (!socket) break;
      if (peer_is_same_user(socket)) on_connection(std::move(socket));
    }

    pause.expires_after(std::chrono::milliseconds(20));
    pause.async_wait(again);
  }

  Local::acceptor acceptor;
  asio::steady_timer pause;
  std::function<void(Fd)> on_connection;
  std::function<bool()> has_room;
};

Listener::Listener(Loop& loop, Fd socket, std::function<void(Fd)> on_connection,
                   std::function<bool()> has_room)
    : state_(std::make_shared<State>(loop.state_->context, std::move(socket))) {
  state_->on_connection = std::move(on_connection);
  state_->has_room = std::move(has_room);
  state_->accept();
}

Listener::~Listener() = default;

}  // namespace posse::net
