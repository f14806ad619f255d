#pragma once

#include <optional>
#include <string>

#include "base/file.hpp"

namespace posse::store {

/// The server that has a store.
struct Holder {
  std::string host;
  std::string socket;
};

/// The right to use a store. It rests on the file system's own locks, which end with their
/// process, so nothing is ever taken over for being old.
class Lock {
 public:
  /// Nothing if the store is in use. That includes a server on another host that did not sign off,
  /// where locks do not reach between hosts; `force` vouches that it is dead.
  /// Throws `Error` (bad input) if there is no such folder.
  static std::optional<Lock> try_acquire(const std::string& folder, bool force = false);
  /// Nothing if no server has signed in: the store is free, or in use for a moment only.
  static std::optional<Holder> holder(const std::string& folder);

  Lock(Lock&& other) noexcept;
  Lock& operator=(Lock&&) = delete;
  ~Lock();

  /// Tells those who find the store in use where to ask instead.
  void sign_in(const std::string& socket);

 private:
  explicit Lock(File file) : file_(std::move(file)) {}

  File file_;
  bool signed_in_ = false;
};

}  // namespace posse::store
