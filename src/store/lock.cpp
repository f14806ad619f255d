#include "store/lock.hpp"

#include <fcntl.h>
#include <mntent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "base/socket.hpp"
#include "store/files.hpp"

namespace posse::store {
namespace {

/// Whether the mount that holds `folder` was told to keep its locks to this host.
bool locks_are_local(const std::string& folder) {
  std::error_code ignored;
  const std::string path = std::filesystem::canonical(folder, ignored).string() + "/";
  FILE* mounts = ::setmntent("/proc/self/mounts", "re");
  if (mounts == nullptr) return true;
  std::size_t longest = 0;
  bool local = false;
  while (const mntent* mount = ::getmntent(mounts)) {
    std::string prefix = mount->mnt_dir;
    if (prefix.back() != '/') prefix += '/';
    if (!path.starts_with(prefix) || prefix.size() < longest) continue;
    longest = prefix.size();
    // A FUSE file system passes locks on only if it chooses to, and most do not.
    local = std::string_view(mount->mnt_type).starts_with("fuse");
    for (const char* option : {"nolock", "local_lock=all", "local_lock=posix", "localflock"}) {
      local |= ::hasmntopt(mount, option) != nullptr;
    }
  }
  ::endmntent(mounts);
  return local;
}

}  // namespace

std::optional<Lock> Lock::try_acquire(const std::string& folder, bool force) {
  const auto gone = [&] { return bad_input(folder + " does not exist"); };
  if (!exists(folder)) throw gone();
  File file(lock_path(folder), O_RDWR | O_CREAT);
  if (!file.try_lock()) return std::nullopt;
  struct stat status {};
  if (::fstat(file.fd(), &status) == 0 && status.st_nlink == 0) throw gone();
  const std::optional<Holder> last = holder(folder);
  if (!last) return Lock(std::move(file));
  const bool here = last->host == host_name();
  if (!here && !force && locks_are_local(folder)) return std::nullopt;
  file.resize(0);
  if (here) remove_socket(last->socket);
  return Lock(std::move(file));
}

std::optional<Holder> Lock::holder(const std::string& folder) {
  const std::string text = read_if_present(lock_path(folder));
  const std::size_t first = text.find('\n');
  if (first == std::string::npos || first + 1 == text.size() || text.back() != '\n') {
    return std::nullopt;
  }
  return Holder{text.substr(0, first), text.substr(first + 1, text.size() - first - 2)};
}

Lock::Lock(Lock&& other) noexcept
    : file_(std::move(other.file_)), signed_in_(std::exchange(other.signed_in_, false)) {}

Lock::~Lock() {
  // If this fails, the next user finds the name of a server that is dead, as after a crash.
  if (signed_in_) [[maybe_unused]]
    const int status = ::ftruncate(file_.fd(), 0);
}

void Lock::sign_in(const std::string& socket) {
  file_.resize(0);
  file_.write_at(0, host_name() + "\n" + socket + "\n");
  // Taking a lock again is what makes an NFS client publish its writes.
  file_.lock();
  signed_in_ = true;
}

}  // namespace posse::store
