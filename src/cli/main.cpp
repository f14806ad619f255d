#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "cli/signals.hpp"
#include "cli/stream.hpp"
#include "cli/verbs.hpp"
#include "exec/nursery.hpp"

namespace posse::cli {
namespace {

void prepare_process() {
  // With a standard stream closed, the store could take its number and be written to as output.
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
  // These become errors of the call. Blocked and not ignored, since tasks would inherit that.
  sigset_t errors;
  sigemptyset(&errors);
  sigaddset(&errors, SIGPIPE);
  sigaddset(&errors, SIGXFSZ);
  ::sigprocmask(SIG_SETMASK, &errors, nullptr);
  exit_on_interrupt();
}

Exit dispatch(std::vector<std::string> words) {
  const std::map<std::string_view, Exit (*)(const Arguments&)> verbs{
      {"run", run_verb},       {"jobs", jobs_verb},   {"status", status_verb},
      {"tasks", tasks_verb},   {"log", log_verb},     {"results", results_verb},
      {"cancel", cancel_verb}, {"retry", retry_verb}, {"forget", forget_verb}};
  try {
    const std::optional<Arguments> arguments = parse_arguments(std::move(words));
    return arguments ? verbs.at(arguments->verb)(*arguments) : Exit::Success;
  } catch (const StreamEnded&) {
    return Exit::ReaderGone;
  } catch (const Error& error) {
    say(error.what());
    return exit_for(error);
  } catch (const std::exception& error) {
    say(error.what());
    return Exit::CannotStore;
  }
}

}  // namespace
}  // namespace posse::cli

int main(int argc, char** argv) {
  if (argc == 1 && argv[0] == posse::exec::kKeeperName) return posse::exec::nursery_main();
  posse::cli::prepare_process();
  const auto exit = posse::cli::dispatch({argv + std::min(argc, 1), argv + argc});
  posse::cli::pass_on_typed_interrupt();
  return static_cast<int>(exit);
}
