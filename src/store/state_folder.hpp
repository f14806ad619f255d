#pragma once

#include <string>
#include <vector>

#include "core/basics.hpp"

namespace posse::store {

/// The user's state: a folder `runs/N` with a store of its own for each job, so that runs on any
/// number of hosts can share one home folder without sharing a database.
class StateFolder {
 public:
  /// `path`, else $POSSE_DIR, else $XDG_STATE_HOME/posse. Creates nothing yet.
  explicit StateFolder(const std::string& path);

  /// Creates the folder of a new job, whose number no job here has ever had.
  [[nodiscard]] core::JobId create_job() const;
  /// Oldest first.
  [[nodiscard]] std::vector<core::JobId> jobs() const;
  /// Deletes a job with all its output. Needs no free space, but needs the job's `Lock`.
  void remove_job(core::JobId job) const;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string runs() const { return path_ + "/runs"; }
  [[nodiscard]] std::string folder_of(core::JobId job) const;

 private:
  void create() const;

  std::string path_;
};

}  // namespace posse::store
