// The floor for starting processes: threads that do nothing but vfork, exec and wait.
//
// Usage: spawn_floor SLOTS TASKS PROGRAM. Prints how many tasks succeeded.
//
// Each task gets its number as an argument, as it does from the other contestants. That matters:
// GNU true loads the locale when it has exactly one argument.

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

namespace {

// Not inlined, so that the child cannot overwrite its caller's variables.
[[gnu::noinline]] bool run_task(char* const* arguments) {
  const pid_t child = vfork();
  if (child == 0) {
    execve(arguments[0], arguments, environ);
    _exit(127);
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fputs("usage: spawn_floor SLOTS TASKS PROGRAM\n", stderr);
    return 2;
  }
  const int slots = std::stoi(argv[1]);
  const long tasks = std::stol(argv[2]);

  std::atomic<long> next = 1;
  std::atomic<long> succeeded = 0;
  const auto fill_slot = [&] {
    for (long task = next++; task <= tasks; task = next++) {
      std::string number = std::to_string(task);
      const std::array<char*, 3> arguments{argv[3], number.data(), nullptr};
      if (run_task(arguments.data())) ++succeeded;
    }
  };
  std::vector<std::thread> threads;
  for (int slot = 0; slot < slots; ++slot) threads.emplace_back(fill_slot);
  for (std::thread& thread : threads) thread.join();

  std::printf("%ld\n", succeeded.load());
  return succeeded == tasks ? 0 : 1;
}
