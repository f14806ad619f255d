#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "wire/messages.hpp"

namespace posse::exec {

/// The file that a shell in `job`'s folder and environment would run for `name`. One that is there
/// but may not be run is returned if there is no better.
[[nodiscard]] std::optional<std::string> find_program(const std::string& name,
                                                      const core::JobSpec& job);

/// Starts one job's tasks. All that is the same for each is worked out once.
class Launcher {
 public:
  struct Launch {
    pid_t pid = -1;  ///< Negative if it did not start.
    int error = 0;
    std::string why;
  };

  explicit Launcher(const wire::Duty& duty);
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;

  /// The task leads a process group of its own, and is killed if this thread dies.
  Launch start(const core::TaskValues& values, std::uint32_t attempt, int out, int err);

 private:
  core::SharedSpec spec_;
  std::vector<std::string> shared_variables_;
  std::vector<std::string> task_variables_;
  std::vector<std::string> arguments_;
  std::vector<char*> argv_;
  std::vector<char*> envp_;
  std::string program_name_;
  std::optional<std::string> program_;
};

}  // namespace posse::exec
