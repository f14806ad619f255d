#include "exec/attempt.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/clock.hpp"
#include "exec/keeper.hpp"
#include "exec/memory_watch.hpp"
#include "exec/process_tree.hpp"
#include "spool/capture.hpp"

namespace posse::exec {
namespace {

using namespace std::chrono_literals;
using core::Instant;
using core::Outcome;

/// What a task leaves running gets this long to finish, as the `gzip` of `> >(gzip)` needs to.
constexpr core::Duration kLinger = 1s;

constexpr int kPipeBytes = 256 << 10;
constexpr std::size_t kLastErrorBytes = 1024;

/// One of a task's output pipes. We hold its writing end too: an end-of-file would only wake us
/// once more, just before the exit does.
struct Stream {
  explicit Stream(Post& post) : capture(post.spool(), post.segment()) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw system_error("cannot create a pipe");
    reader = Fd(ends[0]);
    writer = Fd(ends[1]);
  }

  Fd reader;
  Fd writer;
  spool::Capture capture;
  bool widened = false;
  bool broken = false;
};

class Attempt {
 public:
  Attempt(Post& post, core::TaskId task)
      : post_(post), streams_{Stream(post), Stream(post)}, result_{.task = task} {}

  std::optional<core::Result> run(const core::TaskValues& values, std::uint32_t attempt) {
    result_.started = wall_now();
    start_ = steady_now();
    Launcher::Launch launch =
        post_.launcher().start(values, attempt, streams_[0].writer.get(), streams_[1].writer.get());
    if (launch.error == EAGAIN) return std::nullopt;
    if (launch.pid < 0) {
      result_.outcome = Outcome::NotStarted;
      result_.code = launch.error == ENOENT ? 127 : 126;
      result_.detail = std::move(launch.why);
      return std::move(result_);
    }
    pid_ = launch.pid;
    const core::JobSpec& job = *post_.duty().spec;
    if (job.limits.timeout > 0s) timeout_at_ = start_ + job.limits.timeout;
    MemoryWatch memory(job.needs.memory_bytes, start_);
    for (Instant now = start_; alive_; now = steady_now()) {
      post_.wakeups().wake_by(enforce(memory, now));
      wait(-1);
    }
    while (wait(0)) {
    }
    result_.peak_bytes = std::max(result_.peak_bytes, memory.excess_bytes());
    result_.out = streams_[0].capture.finish();
    result_.err = streams_[1].capture.finish();
    if (result_.succeeded()) result_.last_errors.clear();
    return std::move(result_);
  }

 private:
  /// Does what is due, and returns when the next thing will be.
  Instant enforce(MemoryWatch& memory, Instant now) {
    if (now >= post_.report_due(result_.task)) post_.report(result_.task + 1);
    if (post_.to_be_killed(result_.task)) end(Outcome::Halted, now);
    if (now >= timeout_at_) end(Outcome::TimedOut, now);
    if (memory.exceeded(now)) {
      end(Outcome::OutOfMemory, now);
      kill_at_ = now;
    }
    if (now >= terminate_at_) {
      result_.strays_killed = pid_ == 0;
      signal_descendants(SIGTERM);
      signal_descendants(SIGCONT);
      terminated_ = true;
      terminate_at_ = Instant::max();
      kill_at_ = std::min(kill_at_, now + kGrace);
    }
    if (now >= kill_at_) {
      if (pid_ > 0) ::kill(-pid_, SIGKILL);
      signal_descendants(SIGKILL);
      kill_at_ = now + 10ms;
    }
    return std::min(
        {post_.report_due(result_.task), timeout_at_, memory.due(), terminate_at_, kill_at_});
  }

  /// Has the task ended, for the first reason given while it still ran.
  void end(Outcome outcome, Instant now) {
    if (!verdict_ && (pid_ != 0 || outcome == Outcome::OutputCut)) {
      verdict_ = true;
      result_.outcome = outcome;
    }
    timeout_at_ = Instant::max();
    if (!terminated_) terminate_at_ = now;
  }

  /// Waits for output, an exit or an order, and says whether there was output.
  bool wait(int timeout_ms) {
    std::array<pollfd, 4> watched{{{streams_[0].reader.get(), POLLIN, 0},
                                   {streams_[1].reader.get(), POLLIN, 0},
                                   {post_.wakeups().fd(), POLLIN, 0},
                                   {post_.socket(), POLLIN, 0}}};
    ::poll(watched.data(), watched.size(), timeout_ms);
    if (watched[0].revents != 0) pump(streams_[0]);
    if (watched[1].revents != 0) pump(streams_[1]);
    if (watched[2].revents != 0) {
      if (post_.wakeups().take()) suspend();
      if (alive_) reap();
    }
    if (watched[3].revents != 0) post_.read_orders(0);
    return watched[0].revents != 0 || watched[1].revents != 0;
  }

  void pump(Stream& stream) {
    static std::array<char, kPipeBytes> buffer;
    const ssize_t got = ::read(stream.reader.get(), buffer.data(), buffer.size());
    if (got <= 0 || stream.broken) return;
    if (got > ssize_t{spool::Capture::kMaxInlineBytes} && !std::exchange(stream.widened, true)) {
      ::fcntl(stream.reader.get(), F_SETPIPE_SZ, kPipeBytes);
    }
    std::string_view bytes(buffer.data(), got);
    if (&stream == &streams_[1]) {
      std::string& tail = result_.last_errors;
      tail += bytes.substr(bytes.size() - std::min(bytes.size(), kLastErrorBytes));
      tail.erase(0, tail.size() - std::min(tail.size(), kLastErrorBytes));
    }
    const Instant before = steady_now();
    try {
      // While the disk is full the task blocks on its pipe, and nothing is lost.
      stream.broken = !post_.persist(result_.task, [&] { stream.capture.add(bytes); });
      if (stream.broken) result_.detail = "its output was cut short by a full disk";
    } catch (const Error& error) {
      if (error.cause() == Error::Cause::Unreachable) throw;
      stream.broken = true;
      result_.detail = error.what();
    }
    if (stream.broken) {
      end(post_.to_be_killed(result_.task) && pid_ != 0 ? Outcome::Halted : Outcome::OutputCut,
          before);
    }
    if (const core::Duration stalled = steady_now() - before; stalled > 100ms) postpone(stalled);
  }

  /// Holds the task still while the run is suspended at its terminal.
  void suspend() {
    const Instant before = steady_now();
    // A second pass catches what was forked during the first.
    signal_descendants(SIGSTOP);
    signal_descendants(SIGSTOP);
    while (!Wakeups::continued()) post_.read_orders(0);
    signal_descendants(SIGCONT);
    postpone(steady_now() - before);
  }

  /// Time that we held the task up for is not counted against it.
  void postpone(core::Duration held) {
    if (timeout_at_ != Instant::max()) timeout_at_ += held;
    if (terminate_at_ != Instant::max() && !verdict_) terminate_at_ += held;
  }

  void reap() {
    int status = 0;
    rusage usage{};
    pid_t pid = 0;
    while ((pid = ::wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0) {
      for (const timeval time : {usage.ru_utime, usage.ru_stime}) {
        result_.cpu += std::chrono::seconds(time.tv_sec) + core::Duration(time.tv_usec);
      }
      result_.peak_bytes = std::max<std::uint64_t>(result_.peak_bytes, usage.ru_maxrss * 1024);
      if (pid == pid_) conclude(status);
    }
    alive_ = pid == 0;
  }

  void conclude(int status) {
    const Instant now = steady_now();
    pid_ = 0;
    result_.elapsed = now - start_;
    result_.code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
    timeout_at_ = Instant::max();
    if (verdict_) return;
    terminate_at_ = now + kLinger;
    result_.outcome = WIFEXITED(status) ? Outcome::Exited : Outcome::Signalled;
    // A shell whose child was killed exits with 128 more than the signal.
    const bool killed = result_.code == (WIFEXITED(status) ? 128 + SIGKILL : SIGKILL);
    if (killed && post_.kernel_killed_for_memory()) {
      result_.outcome = Outcome::OutOfMemory;
      result_.detail = "killed by the kernel";
    }
  }

  Post& post_;
  std::array<Stream, 2> streams_;
  core::Result result_;
  pid_t pid_ = 0;         ///< Of the task's first process, until it has exited.
  bool alive_ = true;     ///< Any process of the task.
  bool verdict_ = false;  ///< We ended it, and the outcome says why.
  bool terminated_ = false;
  Instant start_;
  Instant timeout_at_ = Instant::max();
  Instant terminate_at_ = Instant::max();
  Instant kill_at_ = Instant::max();
};

}  // namespace

std::optional<core::Result> run_attempt(Post& post, const core::TaskValues& values,
                                        std::uint32_t attempt) {
  return Attempt(post, values.task).run(values, attempt);
}

}  // namespace posse::exec
