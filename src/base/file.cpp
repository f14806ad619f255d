#include "base/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "base/error.hpp"

namespace posse {

Fd::~Fd() {
  if (fd_ >= 0) ::close(fd_);
}

File::File(std::string path, int flags)
    : path_(std::move(path)), fd_(::open(path_.c_str(), flags | O_CLOEXEC, 0600)) {
  if (!fd_) throw system_error("cannot open " + path_);
}

std::optional<File> File::open_existing(std::string path, int flags) {
  Fd fd(::open(path.c_str(), flags | O_CLOEXEC));
  if (fd) return File(std::move(fd), std::move(path));
  if (errno == ENOENT) return std::nullopt;
  throw system_error("cannot open " + path);
}

std::size_t File::read_at(std::uint64_t offset, std::span<char> buffer) const {
  std::size_t done = 0;
  while (done < buffer.size()) {
    const ssize_t got =
        ::pread(fd(), &buffer[done], buffer.size() - done, static_cast<off_t>(offset + done));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) throw system_error("cannot read " + path_);
    if (got > 0) done += got;
  }
  return done;
}

std::string File::read_all() const {
  std::string bytes(size(), '\0');
  bytes.resize(read_at(0, bytes));
  return bytes;
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t put = ::pwrite(fd(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (put < 0 && errno == EINTR) continue;
    if (put < 0) throw system_error("cannot write " + path_);
    bytes.remove_prefix(put);
    offset += put;
  }
}

std::uint64_t File::size() const {
  struct stat status {};
  if (::fstat(fd(), &status) != 0) throw system_error("cannot examine " + path_);
  return status.st_size;
}

void File::resize(std::uint64_t size) const {
  if (::ftruncate(fd(), static_cast<off_t>(size)) != 0) throw system_error("cannot write " + path_);
}

void File::sync() const {
  if (::fdatasync(fd()) != 0) throw system_error("cannot sync " + path_);
}

bool File::set_lock(int command, short type) const {
  struct flock whole {};
  whole.l_type = type;
  while (::fcntl(fd(), command, &whole) != 0) {
    if (errno == EAGAIN || errno == EACCES) return false;
    if (errno != EINTR) throw system_error("cannot lock " + path_);
  }
  return true;
}

void File::lock() const { static_cast<void>(set_lock(F_OFD_SETLKW, F_WRLCK)); }
bool File::try_lock() const { return set_lock(F_OFD_SETLK, F_WRLCK); }
void File::unlock() const { static_cast<void>(set_lock(F_OFD_SETLK, F_UNLCK)); }

bool make_folder(const std::string& path) {
  if (::mkdir(path.c_str(), 0700) == 0) return true;
  if (errno == EEXIST) return false;
  throw system_error("cannot create " + path);
}

void sync_folder(const std::string& path) {
  const File folder(path, O_RDONLY | O_DIRECTORY);
  // Some network file systems have no folder sync, and say so with EINVAL.
  if (::fsync(folder.fd()) != 0 && errno != EINVAL) throw system_error("cannot sync " + path);
}

std::string read_if_present(const std::string& path) {
  const Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 8192> buffer;
  for (ssize_t got = 0; fd && (got = ::read(fd.get(), buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), got);
  }
  return text;
}

}  // namespace posse
