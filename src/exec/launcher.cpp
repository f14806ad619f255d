#include "exec/launcher.hpp"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>

namespace posse::exec {
namespace {

constexpr const char* kThreadVariables[] = {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS",
                                            "MKL_NUM_THREADS", "BLIS_NUM_THREADS",
                                            "NUMEXPR_NUM_THREADS"};

std::string name_of(const std::string& variable) { return variable.substr(0, variable.find('=')); }

std::vector<std::string> shared_variables(const wire::Duty& duty) {
  const core::JobSpec& job = *duty.spec;
  const std::string cpus = std::to_string(job.needs.cpus);
  std::map<std::string, std::string> variables;
  const auto set = [&](const std::string& variable) { variables[name_of(variable)] = variable; };
  for (const std::string& variable : job.environment) set(variable);
  // The BLAS libraries follow OpenMP's number unless they are given their own.
  if (!variables.contains(kThreadVariables[0])) {
    for (const std::string name : kThreadVariables) variables.emplace(name, name + "=" + cpus);
  }
  set("POSSE_JOB=" + std::to_string(core::number(duty.job)));
  set("POSSE_NODE=" + duty.node);
  set("POSSE_CPUS=" + cpus);
  variables.erase("POSSE_TASK");
  variables.erase("POSSE_ATTEMPT");
  for (const core::Word& word : job.command.variables) {
    if (!word.empty()) variables.erase(name_of(word.front().text));
  }
  std::vector<std::string> list;
  for (auto& [name, variable] : variables) list.push_back(std::move(variable));
  return list;
}

struct Plan {
  const char* folder;
  const char* program;
  char** argv;  ///< With a free place before the first.
  char** envp;
  int out;
  int err;
  // Written by the child, which shares our memory until it has called exec.
  volatile int error = 0;
  volatile bool in_folder = false;
};

[[gnu::noinline]] pid_t spawn(Plan& plan) {
  const pid_t pid = ::vfork();  // NOLINT(bugprone-unsafe-functions)
  if (pid != 0) return pid;
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::dup2(plan.out, STDOUT_FILENO);
  ::dup2(plan.err, STDERR_FILENO);
  static constexpr sigset_t kNoSignals{};
  ::sigprocmask(SIG_SETMASK, &kNoSignals, nullptr);
  if (::chdir(plan.folder) == 0) {
    plan.in_folder = true;
    ::execve(plan.program, plan.argv, plan.envp);
    if (errno == ENOEXEC) {
      // A script with no #! line, which shells and execvp run like this.
      plan.argv[0] = const_cast<char*>(plan.program);
      plan.argv[-1] = const_cast<char*>("sh");
      ::execve("/bin/sh", plan.argv - 1, plan.envp);
    }
  }
  plan.error = errno;
  ::_exit(127);
}

}  // namespace

std::optional<std::string> find_program(const std::string& name, const core::JobSpec& job) {
  std::string search = "/usr/local/bin:/usr/bin:/bin";
  for (const std::string& variable : job.environment) {
    if (variable.starts_with("PATH=")) search = variable.substr(5);
  }
  const bool has_folder = name.find('/') != std::string::npos;
  if (has_folder) search.clear();
  std::optional<std::string> unusable;
  for (std::size_t at = 0, end = 0; at <= search.size() && !name.empty(); at = end + 1) {
    end = std::min(search.find(':', at), search.size());
    const std::string path = has_folder  ? name
                             : at == end ? "./" + name
                                         : search.substr(at, end - at) + "/" + name;
    const std::string whole = path.starts_with('/') ? path : job.folder + "/" + path;
    struct stat status {};
    if (::stat(whole.c_str(), &status) != 0 || (S_ISDIR(status.st_mode) && !has_folder)) continue;
    if (::access(whole.c_str(), X_OK) == 0) return path;
    if (!unusable) unusable = path;
  }
  return unusable;
}

Launcher::Launcher(const wire::Duty& duty)
    : spec_(duty.spec),
      shared_variables_(shared_variables(duty)),
      task_variables_(2 + spec_->command.variables.size()),
      arguments_(spec_->command.arguments.size()),
      argv_(arguments_.size() + 2),
      envp_(task_variables_.size()) {
  for (std::string& variable : shared_variables_) envp_.push_back(variable.data());
  envp_.push_back(nullptr);
}

Launcher::Launch Launcher::start(const core::TaskValues& values, std::uint32_t attempt, int out,
                                 int err) {
  const core::Command& command = spec_->command;
  if (std::string why = core::refusal(command, values); !why.empty()) return {-1, EINVAL, why};
  const auto fill = [&](const core::Word& word, std::string& text) {
    text.clear();
    core::expand(word, values, text);
    return text.data();
  };
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    argv_[i + 1] = fill(command.arguments[i], arguments_[i]);
  }
  envp_[0] = task_variables_[0].assign("POSSE_TASK=").append(std::to_string(values.task)).data();
  envp_[1] = task_variables_[1].assign("POSSE_ATTEMPT=").append(std::to_string(attempt)).data();
  for (std::size_t i = 0; i < command.variables.size(); ++i) {
    envp_[i + 2] = fill(command.variables[i], task_variables_[i + 2]);
  }

  if (!program_ || program_name_ != arguments_[0]) {
    program_name_ = arguments_[0];
    program_ = find_program(program_name_, *spec_);
  }
  const auto failure = [](int error, const std::string& what) {
    return Launch{-1, error, system_error(what, error).what()};
  };
  if (!program_) return failure(ENOENT, "cannot run " + program_name_);
  Plan plan{spec_->folder.c_str(), program_->c_str(), &argv_[1], envp_.data(), out, err};
  const pid_t pid = spawn(plan);
  if (pid < 0) return failure(errno, "cannot start a process");
  if (plan.error == 0) return {pid};
  ::waitpid(pid, nullptr, 0);
  program_.reset();
  return failure(plan.error,
                 plan.in_folder ? "cannot run " + program_name_ : "cannot enter " + spec_->folder);
}

}  // namespace posse::exec
