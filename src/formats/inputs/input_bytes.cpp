#include "formats/inputs/input_bytes.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.hpp"

namespace posse::formats {
namespace {

constexpr std::size_t kBlockBytes = 256 << 10;

Error unreadable(const std::string& name) {
  return bad_input(system_error("cannot read " + name).what());
}

Fd open_input(const std::string& path) {
  if (path == "-") return Fd(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3));
  // Without O_NONBLOCK, opening a named pipe waits for its writer where no stop can reach.
  return Fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

void write_all(const Fd& fd, std::string_view bytes, const std::string& name) {
  while (!bytes.empty()) {
    const ssize_t put = ::write(fd.get(), bytes.data(), bytes.size());
    if (put < 0 && errno != EINTR) throw system_error("cannot write " + name);
    if (put > 0) bytes.remove_prefix(put);
  }
}

}  // namespace

InputBytes::InputBytes(const std::string& path, int stop_fd)
    : name_(path == "-" ? "standard input" : path), fd_(open_input(path)), stop_fd_(stop_fd) {
  struct stat status {};
  if (!fd_ || ::fstat(fd_.get(), &status) != 0) throw unreadable(name_);
  if (S_ISDIR(status.st_mode)) {
    throw bad_input(fmt::format(
        "{} is a folder, not a file of inputs; for a task per file in it, write ::: FOLDER/*",
        name_));
  }
  is_stream_ = !S_ISREG(status.st_mode);
  if (S_ISFIFO(status.st_mode)) pipe_ = {status.st_dev, status.st_ino};
  if (!is_stream_) start_ = std::max<off_t>(::lseek(fd_.get(), 0, SEEK_CUR), 0);
}

bool InputBytes::shares_pipe_with(const InputBytes& other) const {
  return pipe_ && pipe_ == other.pipe_;
}

void InputBytes::keep_copy() {
  if (!is_stream_) return;
  const char* const chosen = std::getenv("TMPDIR");
  const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  copy_name_ = fmt::format("a copy of {} in {} (set TMPDIR to use another folder)", name_, folder);
  std::string path = folder + "/posse-input-XXXXXX";
  copy_ = Fd(::mkostemp(path.data(), O_CLOEXEC));
  if (!copy_) throw system_error("cannot create " + copy_name_);
  ::unlink(path.c_str());
}

Pull InputBytes::read(bool wait, std::string_view& chunk) {
  return is_stream_ ? read_stream(wait, chunk) : read_block(chunk);
}

void InputBytes::rewind() {
  if (copy_) {
    fd_ = std::exchange(copy_, {});
    is_stream_ = false;
  }
  next_block_ = 0;
}

Pull InputBytes::read_stream(bool wait, std::string_view& chunk) {
  buffer_.resize(kBlockBytes);
  // A terminal can be read past its end, so the end is remembered.
  while (!stream_ended_) {
    std::array<pollfd, 2> watched = {{{fd_.get(), POLLIN, 0}, {stop_fd_, POLLIN, 0}}};
    const int ready = ::poll(watched.data(), watched.size(), wait ? -1 : 0);
    if (ready < 0 && errno == EINTR) continue;
    if (ready < 0) throw system_error("cannot wait for " + name_);
    if (ready == 0 || watched[1].revents != 0) return Pull::Later;

    const ssize_t got = ::read(fd_.get(), buffer_.data(), buffer_.size());
    if (got < 0 && errno != EINTR && errno != EAGAIN) throw unreadable(name_);
    stream_ended_ = got == 0;
    if (got <= 0) continue;
    chunk = std::string_view(buffer_).substr(0, got);
    if (copy_) write_all(copy_, chunk, copy_name_);
    return Pull::Ready;
  }
  return Pull::End;
}

Pull InputBytes::read_block(std::string_view& chunk) {
  if (length_ && next_block_ * kBlockBytes >= *length_) return Pull::End;
  // A file of one block is read only once, however often a product passes over it.
  if (loaded_block_ != next_block_) load_block();
  ++next_block_;
  chunk = buffer_;
  return chunk.empty() ? Pull::End : Pull::Ready;
}

void InputBytes::load_block() {
  const std::uint64_t offset = next_block_ * kBlockBytes;
  buffer_.resize(length_ ? std::min<std::uint64_t>(kBlockBytes, *length_ - offset) : kBlockBytes);
  std::size_t filled = 0;
  while (filled < buffer_.size()) {
    const ssize_t got = ::pread(fd_.get(), &buffer_[filled], buffer_.size() - filled,
                                start_ + static_cast<off_t>(offset + filled));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) throw unreadable(name_);
    if (got > 0) filled += got;
  }
  buffer_.resize(filled);

  const std::size_t hash = std::hash<std::string>{}(buffer_);
  if (next_block_ == hashes_.size()) hashes_.push_back(hash);
  if (hashes_[next_block_] != hash) {
    throw bad_input(fmt::format(
        "{} was cut short or rewritten while its inputs were being read; restore it, and keep "
        "tasks from writing to it",
        name_));
  }
  loaded_block_ = next_block_;
  if (!length_ && filled < kBlockBytes) {
    length_ = offset + filled;
    // Whoever shares a redirected standard input finds it consumed, as with a pipe.
    ::lseek(fd_.get(), start_ + static_cast<off_t>(*length_), SEEK_SET);
  }
}

}  // namespace posse::formats
