#pragma once

// Local sockets. Each has a private folder of its own on a local disk, since the state folder may
// be on NFS and its path too long for an address.

#include <string>
#include <utility>

#include "base/file.hpp"

namespace posse {

[[nodiscard]] std::pair<Fd, Fd> socket_pair();

/// A listening socket, removed with its folder when this ends.
class SocketFile {
 public:
  SocketFile();
  SocketFile(const SocketFile&) = delete;
  SocketFile& operator=(const SocketFile&) = delete;
  ~SocketFile();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Fd take_listener() { return std::move(listener_); }

 private:
  std::string path_;
  Fd listener_;
};

/// Removes what a `SocketFile` left when its process was killed.
void remove_socket(const std::string& path);

/// Empty if nobody listens there, or another user does.
[[nodiscard]] Fd connect_to(const std::string& path);

[[nodiscard]] bool peer_is_same_user(const Fd& socket);
/// Whether the process at the other end is stopped, as by Ctrl-Z.
[[nodiscard]] bool peer_is_suspended(int socket);

}  // namespace posse
