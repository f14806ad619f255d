#pragma once

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "formats/command_line.hpp"

namespace posse::formats::test {

using Strings = std::vector<std::string>;

inline constexpr std::uint64_t kTask = 7;
inline constexpr std::uint32_t kSlot = 2;

/// A command with one task's inputs.
struct Task {
  Strings words;
  Strings inputs;
  Strings columns = Strings(inputs.size());
  std::string shell = "bash";

  [[nodiscard]] CompiledCommand compile() const { return CompiledCommand({words, columns, shell}); }

  [[nodiscard]] Strings expand(const std::vector<core::Word>& list) const {
    const std::vector<std::string_view> views(inputs.begin(), inputs.end());
    Strings out;
    for (const core::Word& word : list)
      core::expand(word, {views, kTask, kSlot}, out.emplace_back());
    return out;
  }

  [[nodiscard]] Strings arguments() const { return expand(compile().command().arguments); }

  [[nodiscard]] std::string preview() const {
    const std::vector<std::string_view> views(inputs.begin(), inputs.end());
    return compile().preview({views, kTask, kSlot});
  }

  /// Why the command or the task is turned down; empty if neither is.
  [[nodiscard]] std::string complaint() const {
    try {
      const std::vector<std::string_view> views(inputs.begin(), inputs.end());
      return core::refusal(compile().command(), {views, kTask, kSlot});
    } catch (const Error& error) {
      EXPECT_EQ(error.cause(), Error::Cause::BadInput);
      return error.what();
    }
  }
};

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

struct Execution {
  int status = -1;
  std::string output;  ///< Standard output and standard error.
};

/// Runs real programs in a folder of its own.
class Runner : public testing::Test {
 protected:
  void SetUp() override {
    folder_ = testing::TempDir() + "posse-command-XXXXXX";
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
  }

  void TearDown() override {
    EXPECT_FALSE(std::filesystem::exists(folder_ + "/ran")) << "an input ran as code";
    std::filesystem::remove_all(folder_);
  }

  [[nodiscard]] Execution run(const Task& task) const {
    const CompiledCommand compiled = task.compile();
    return execute(task.expand(compiled.command().arguments),
                   task.expand(compiled.command().variables));
  }

  [[nodiscard]] Execution execute(Strings arguments, Strings variables = {}) const {
    variables.insert(variables.end(), {"PATH=/usr/bin:/bin", "HOME=" + folder_, "SHELL=/bin/bash"});
    const std::vector<char*> argv = pointers(arguments);
    const std::vector<char*> envp = pointers(variables);
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_error("pipe");
    const pid_t child = fork();
    if (child == 0) {
      std::signal(SIGPIPE, SIG_DFL);
      dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
      dup2(ends[1], STDOUT_FILENO);
      dup2(ends[1], STDERR_FILENO);
      if (chdir(folder_.c_str()) == 0) execvpe(argv[0], argv.data(), envp.data());
      _exit(127);
    }
    close(ends[1]);
    Execution outcome;
    std::array<char, 4096> buffer{};
    for (ssize_t size = 0; (size = read(ends[0], buffer.data(), buffer.size())) > 0;) {
      outcome.output.append(buffer.data(), size);
    }
    close(ends[0]);
    int status = 0;
    if (waitpid(child, &status, 0) == child && WIFEXITED(status)) {
      outcome.status = WEXITSTATUS(status);
    }
    return outcome;
  }

 private:
  static std::vector<char*> pointers(Strings& strings) {
    std::vector<char*> out;
    for (std::string& text : strings) out.push_back(text.data());
    out.push_back(nullptr);
    return out;
  }

  std::string folder_;
};

}  // namespace posse::formats::test
