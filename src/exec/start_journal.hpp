#pragma once

// Which tasks really started, so that after `kill -9` only those count as having run, and not all
// that were leased. A keeper notes each start beforehand, in a cell that its shift has until the
// results are durable. The cells are never synced, which would cost more than the task: it is
// believed only while it is whole and within the boot that wrote it. Otherwise every leased task is
// in doubt.

#include <cstdint>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "core/messages.hpp"

namespace posse::exec {

class StartJournal {
 public:
  explicit StartJournal(const std::string& path);
  /// The journal that a keeper inherited.
  explicit StartJournal(File file) : file_(std::move(file)) {}

  /// Keepers share the lock, so getting it means that all earlier tasks are dead.
  [[nodiscard]] bool try_lock() const { return file_.try_lock(); }

  /// Those parts of `leases` that may have started.
  [[nodiscard]] std::vector<core::Claim> narrow(const std::vector<core::Claim>& leases) const;

  /// Vouches for this many cells from now on, the last of which is new. Call it only once what
  /// `narrow` said is durable.
  void grow_to(std::uint32_t cells) const;
  void write(std::uint32_t cell, const core::Claim& started) const;
  [[nodiscard]] core::Claim read(std::uint32_t cell) const;

  [[nodiscard]] const File& file() const { return file_; }

 private:
  File file_;
  std::string boot_;
};

}  // namespace posse::exec
