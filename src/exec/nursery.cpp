#include "exec/nursery.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <map>

#include "base/error.hpp"
#include "base/socket.hpp"
#include "exec/keeper.hpp"
#include "exec/process_tree.hpp"

namespace posse::exec {
namespace {

constexpr int kSocketFd = 3;
constexpr int kJournalFd = 4;

/// One byte that carries one descriptor.
struct Parcel {
  Parcel() = default;
  Parcel(const Parcel&) = delete;
  Parcel& operator=(const Parcel&) = delete;

  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{nullptr, 0, &data, 1, control.data(), control.size(), 0};
};

bool send_fd(int socket, int fd) {
  Parcel parcel;
  cmsghdr* rights = CMSG_FIRSTHDR(&parcel.header);
  rights->cmsg_len = CMSG_LEN(sizeof fd);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &fd, sizeof fd);
  return ::sendmsg(socket, &parcel.header, MSG_NOSIGNAL) == 1;
}

Fd receive_fd(int socket) {
  Parcel parcel;
  int fd = -1;
  if (::recvmsg(socket, &parcel.header, MSG_CMSG_CLOEXEC) == 1) {
    if (cmsghdr* rights = CMSG_FIRSTHDR(&parcel.header)) {
      std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
    }
  }
  return Fd(fd);
}

/// Returns the limit as it was.
rlimit lift_file_limit() {
  rlimit before{};
  ::getrlimit(RLIMIT_NOFILE, &before);
  const rlimit lifted{before.rlim_max, before.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &lifted);
  return before;
}

/// A task that asks for the terminal then gets an error, instead of being stopped for ever.
void leave_terminal() {
  if (const Fd terminal(::open("/dev/tty", O_RDONLY | O_NONBLOCK)); terminal) {
    ::ioctl(terminal.get(), TIOCNOTTY);
  }
}

[[noreturn]] void become_keeper(const Fd& socket, const rlimit& file_limit) {
  ::dup3(socket.get(), kSocketFd, O_CLOEXEC);
  ::closefrom(kJournalFd + 1);
  ::setrlimit(RLIMIT_NOFILE, &file_limit);
  keep(Fd(kSocketFd), StartJournal(File(Fd(kJournalFd), "the start journal")));
  ::_exit(0);
}

}  // namespace

Nursery::Nursery(const StartJournal& journal) {
  require_proc();
  auto [ours, theirs] = socket_pair();
  control_ = std::move(ours);
  // Out of the way, so that putting one in its place cannot overwrite the other.
  const Fd socket(::fcntl(theirs.get(), F_DUPFD_CLOEXEC, kJournalFd + 1));
  if (!socket) throw system_error("cannot create a socket");
  theirs = Fd();

  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_adddup2(&files, journal.file().fd(), kJournalFd);
  ::posix_spawn_file_actions_adddup2(&files, socket.get(), kSocketFd);
  ::posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDWR, 0);
  ::posix_spawn_file_actions_adddup2(&files, STDIN_FILENO, STDOUT_FILENO);
  // A group of its own and no signals: Ctrl-C and `kill -9 -GROUP` must not end the cleaners.
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  ::posix_spawnattr_setsigmask(&attributes, &all);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  std::string name(kKeeperName);
  const std::array<char*, 2> argv{name.data(), nullptr};
  const int error =
      ::posix_spawn(&pid_, "/proc/self/exe", &files, &attributes, argv.data(), environ);
  ::posix_spawn_file_actions_destroy(&files);
  ::posix_spawnattr_destroy(&attributes);
  if (error != 0) throw system_error("cannot start the process that runs tasks", error);
}

Nursery::~Nursery() {
  control_ = Fd();
  while (::waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

Fd Nursery::hire() const {
  auto [ours, theirs] = socket_pair();
  if (!send_fd(control_.get(), theirs.get())) {
    throw system_error("cannot reach the process that runs tasks");
  }
  return std::move(ours);
}

int nursery_main() {
  ::prctl(PR_SET_NAME, std::string(kKeeperName).c_str());
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  ::closefrom(kJournalFd + 1);
  ::fcntl(kJournalFd, F_SETFD, FD_CLOEXEC);
  // Tasks inherit what is ignored. Only nohup means that to be passed on.
  for (int signal = 1; signal < NSIG; ++signal) {
    if (signal != SIGHUP) ::signal(signal, SIG_DFL);
  }
  leave_terminal();
  const rlimit file_limit = lift_file_limit();
  sigset_t exits;
  sigemptyset(&exits);
  sigaddset(&exits, SIGCHLD);
  const Fd signals(::signalfd(-1, &exits, SFD_NONBLOCK));

  // Our copy of each keeper's socket keeps the worker from hearing of a death until it is safe.
  std::map<pid_t, Fd> keepers;
  std::array<pollfd, 2> watched{{{kSocketFd, POLLIN, 0}, {signals.get(), POLLIN, 0}}};
  while (watched[0].fd >= 0 || !keepers.empty()) {
    ::poll(watched.data(), watched.size(), -1);
    if (watched[0].revents != 0) {
      Fd socket = receive_fd(kSocketFd);
      const pid_t pid = socket ? ::fork() : -1;
      if (pid == 0) become_keeper(socket, file_limit);
      if (!socket) watched[0].fd = -1;
      // If the fork failed, the socket closes, and the worker takes that for a death.
      if (pid > 0) keepers.emplace(pid, std::move(socket));
    }
    signalfd_siginfo signal;
    if (watched[1].revents == 0 || ::read(signals.get(), &signal, sizeof signal) < 0) continue;
    int status = 0;
    for (pid_t pid = 0; (pid = ::waitpid(-1, &status, WNOHANG)) > 0; keepers.erase(pid)) {
      if (status != 0) kill_descendants([&](pid_t child) { return keepers.contains(child); });
    }
  }
  return 0;
}

Room make_room() {
  // What a run may still open: the store, output, inputs, and the first visitors.
  constexpr std::int64_t kSpareFiles = 24;
  constexpr std::int64_t kOwnThreads = 6;
  const auto bounded = [](rlim_t limit) {
    return static_cast<std::int64_t>(std::min<rlim_t>(limit, 1 << 22));
  };
  const std::int64_t limit = bounded(lift_file_limit().rlim_max);
  std::error_code ignored;
  const std::int64_t files =
      limit - kSpareFiles -
      std::distance(std::filesystem::directory_iterator("/proc/self/fd", ignored), {});
  rlimit processes{};
  ::getrlimit(RLIMIT_NPROC, &processes);
  // A slot takes a keeper, a task, and often a shell between them.
  const std::int64_t by_processes = (bounded(processes.rlim_cur) - kOwnThreads) / 4;
  return {static_cast<std::uint32_t>(std::max<std::int64_t>(1, std::min(files, by_processes))),
          static_cast<std::uint32_t>(std::max<std::int64_t>(1, files))};
}

}  // namespace posse::exec
