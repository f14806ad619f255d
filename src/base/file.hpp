#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace posse {

/// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  Fd(const Fd&) = delete;
  Fd& operator=(const Fd&) = delete;
  ~Fd();

  [[nodiscard]] int get() const { return fd_; }
  [[nodiscard]] int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

/// An open file whose errors name its path. New files are private, and none survives an exec.
class File {
 public:
  File(std::string path, int flags);
  File(Fd fd, std::string path) : path_(std::move(path)), fd_(std::move(fd)) {}
  /// Returns nothing if the file does not exist.
  static std::optional<File> open_existing(std::string path, int flags);

  /// Fills `buffer` unless the file ends first, and returns the bytes read.
  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const;
  [[nodiscard]] std::string read_all() const;
  void write_at(std::uint64_t offset, std::string_view bytes) const;
  [[nodiscard]] std::uint64_t size() const;
  void resize(std::uint64_t size) const;
  void sync() const;

  /// An exclusive lock that other hosts see, held until `unlock` or the last close.
  void lock() const;
  [[nodiscard]] bool try_lock() const;
  void unlock() const;

  [[nodiscard]] int fd() const { return fd_.get(); }
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  [[nodiscard]] bool set_lock(int command, short type) const;

  std::string path_;
  Fd fd_;
};

/// Creates a private folder, and returns false if it already exists.
bool make_folder(const std::string& path);

/// Makes the names in a folder durable.
void sync_folder(const std::string& path);

/// The contents of a small file, or nothing if it cannot be read. Meant for /proc and /sys.
[[nodiscard]] std::string read_if_present(const std::string& path);

}  // namespace posse
