#include "cli/stream.hpp"

#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <mutex>

namespace posse::cli {
namespace {

constexpr std::size_t kBufferBytes = 64 << 10;

}  // namespace

void Stream::write(std::string_view bytes) {
  if (bytes.empty()) return;
  open_line_ = bytes.back() != '\n';
  if (buffer_.size() + bytes.size() > kBufferBytes) flush();
  if (bytes.size() >= kBufferBytes) return put(bytes);
  buffer_ += bytes;
}

void Stream::flush() {
  try {
    put(buffer_);
  } catch (...) {
    buffer_.clear();
    throw;
  }
  buffer_.clear();
}

void Stream::put(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd_, bytes.data(), bytes.size());
    if (written > 0) bytes.remove_prefix(written);
    if (!bytes.empty()) recover(written < 0 ? errno : EINTR);
  }
}

bool Stream::splice(const File& file, std::uint64_t offset, std::uint64_t length) {
  flush();
  auto at = static_cast<off_t>(offset);
  for (std::uint64_t left = length; left > 0;) {
    const ssize_t sent = ::sendfile(fd_, file.fd(), &at, left);
    if (sent < 0 && left == length && (errno == EINVAL || errno == ENOSYS)) return false;
    if (sent == 0) throw Error(Error::Cause::Damaged, file.path() + " has been cut short");
    if (sent > 0) left -= sent;
    if (left > 0) recover(sent < 0 ? errno : EINTR);
  }
  return true;
}

/// Returns if writing is worth trying again.
void Stream::recover(int error) {
  if (error == EPIPE || error == ECONNRESET) throw StreamEnded{true};
  if (interrupt_ != nullptr && interrupt_->raised()) throw StreamEnded{};
  if (error == EINTR) return;
  if (error == EAGAIN) {
    pollfd watch{fd_, POLLOUT, 0};
    ::poll(&watch, 1, -1);
    return;
  }
  const Error failure = system_error(
      fd_ == STDOUT_FILENO ? "cannot write to standard output" : "cannot write to standard error",
      error);
  struct stat status {};
  if (interrupt_ == nullptr || failure.cause() != Error::Cause::NoSpace ||
      ::fstat(fd_, &status) != 0 || !S_ISREG(status.st_mode)) {
    throw Error(failure);
  }
  if (!std::exchange(told_of_disk_, true)) {
    say(std::string(failure.what()) + "; the job goes on once there is room");
  }
  ::usleep(200'000);
}

void print_error(std::string_view text) {
  try {
    Stream stream(STDERR_FILENO);
    stream.write(text);
    stream.flush();
  } catch (const StreamEnded&) {
  } catch (const Error&) {
  }
}

void say(const std::string& text) {
  static std::mutex mutex;
  static std::string last;
  const std::lock_guard lock(mutex);
  if (std::exchange(last, text) != text) print_error("posse: " + text + "\n");
}

void print_line(const std::string& line) {
  Stream out(STDOUT_FILENO);
  out.write(line + "\n");
  out.flush();
}

}  // namespace posse::cli
