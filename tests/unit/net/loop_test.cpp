#include "net/loop.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include "base/socket.hpp"

namespace posse::net {
namespace {

TEST(Link, DeliversInOrderMoreThanASocketHolds) {
  Loop loop;
  SocketFile file;
  std::vector<std::size_t> sizes;
  std::optional<Link> receiver;
  std::optional<Link> sender(std::in_place, loop, connect_to(file.path()), nullptr, nullptr);
  const Listener listener(
      loop, file.take_listener(),
      [&](Fd socket) {
        const auto on_message = [&](const wire::Message& message) {
          sizes.push_back(std::get<wire::Trouble>(message).text.size());
          if (sizes.size() == 3) sender.reset();
        };
        receiver.emplace(loop, std::move(socket), on_message, [&] { loop.stop(); });
      },
      [] { return true; });
  const std::vector<std::size_t> sent{5 << 20, 1, 1 << 20};
  for (const std::size_t size : sent) sender->send(wire::Trouble{std::string(size, 'x')});
  loop.run();
  EXPECT_EQ(sizes, sent);
}

TEST(Link, ClosesOnGarbageAndSaysWhy) {
  Loop loop;
  auto [ours, theirs] = socket_pair();
  ASSERT_EQ(::write(theirs.get(), "GET / HTTP/1.1\r\n", 16), 16);
  const Link link(
      loop, std::move(ours), [](const wire::Message&) { FAIL(); }, [&] { loop.stop(); });
  loop.run();
  std::string answer(1000, '\0');
  ASSERT_GT(::read(theirs.get(), answer.data(), answer.size()), 0);
  EXPECT_NE(answer.find("protocol version"), std::string::npos);
}

}  // namespace
}  // namespace posse::net
