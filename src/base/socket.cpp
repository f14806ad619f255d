#include "base/socket.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/error.hpp"
#include "base/machine.hpp"

namespace posse {
namespace {

sockaddr_un address_of(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

ucred peer_of(int socket) {
  ucred peer{.uid = static_cast<uid_t>(-1)};
  socklen_t size = sizeof peer;
  ::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

Fd new_socket() {
  Fd fd(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!fd) throw system_error("cannot create a socket");
  return fd;
}

}  // namespace

std::pair<Fd, Fd> socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw system_error("cannot create a socket");
  }
  return {Fd(ends[0]), Fd(ends[1])};
}

SocketFile::SocketFile() : listener_(new_socket()) {
  // Not $XDG_RUNTIME_DIR, which goes at logout while a run may stay.
  for (std::string folder : {std::string("/tmp"), variable("TMPDIR"), std::string("/dev/shm")}) {
    if (!folder.starts_with('/') || folder.size() > 80) continue;
    folder += "/posse-XXXXXX";
    if (::mkdtemp(folder.data()) == nullptr) continue;
    path_ = folder + "/socket";
    const sockaddr_un address = address_of(path_);
    if (::bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
        ::listen(listener_.get(), SOMAXCONN) == 0) {
      return;
    }
    ::rmdir(folder.c_str());
  }
  throw system_error("cannot create a socket in /tmp, $TMPDIR or /dev/shm");
}

SocketFile::~SocketFile() { remove_socket(path_); }

void remove_socket(const std::string& path) {
  struct stat status {};
  if (::lstat(path.c_str(), &status) != 0 || !S_ISSOCK(status.st_mode)) return;
  ::unlink(path.c_str());
  ::rmdir(path.substr(0, path.rfind('/')).c_str());
}

Fd connect_to(const std::string& path) {
  // Non-blocking at first, or a stopped server with a full backlog would hold us for ever.
  Fd fd = new_socket();
  const sockaddr_un address = address_of(path);
  if (::connect(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      !peer_is_same_user(fd)) {
    return {};
  }
  ::fcntl(fd.get(), F_SETFL, 0);
  return fd;
}

bool peer_is_same_user(const Fd& socket) { return peer_of(socket.get()).uid == ::geteuid(); }

bool peer_is_suspended(int socket) {
  const std::string status = "/proc/" + std::to_string(peer_of(socket).pid) + "/status";
  return read_if_present(status).find("\nState:\tT") != std::string::npos;
}

}  // namespace posse
