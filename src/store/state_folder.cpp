#include "store/state_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <filesystem>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/machine.hpp"
#include "spool/spool.hpp"
#include "store/files.hpp"
#include "store/store.hpp"

namespace posse::store {
namespace {

namespace fs = std::filesystem;

std::string default_path() {
  if (std::string path = variable("POSSE_DIR"); !path.empty()) return path;
  // The XDG specification says to ignore a relative path.
  if (const std::string state = variable("XDG_STATE_HOME"); state.starts_with('/')) {
    return state + "/posse";
  }
  const std::string home = home_folder();
  if (home.empty()) throw bad_input("there is no home folder to keep state in; give --dir");
  return home + "/.local/state/posse";
}

/// A job's description from wherever it is still readable.
core::SharedSpec spec_in(const std::string& folder, core::JobId job) {
  if (core::SharedSpec label = read_label(folder)) return label;
  try {
    return exists(database_path(folder)) ? Store(folder).info(job).spec : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

StateFolder::StateFolder(const std::string& path)
    : path_(absolute_path(path.empty() ? default_path() : path)) {}

void StateFolder::create() const {
  if (exists(runs())) return;
  std::error_code error;
  fs::create_directories(fs::path(path_).parent_path(), error);
  if (error) throw system_error("cannot create " + path_, error.value());
  // A folder that holds other things is not ours to close; what we put in it is closed anyway.
  if (!make_folder(path_) && fs::is_empty(path_, error)) ::chmod(path_.c_str(), 0700);
  make_folder(runs());
  sync_folder(path_);
}

core::JobId StateFolder::create_job() const {
  create();
  // The counter only keeps forgotten numbers from coming back; mkdir is what decides.
  const File counter(runs() + "/last", O_RDWR | O_CREAT);
  counter.lock();
  std::uint64_t last = std::strtoull(counter.read_all().c_str(), nullptr, 10);
  if (last == 0 || last > core::kMaxTasks) {
    last = 0;
    for (const core::JobId job : jobs()) last = core::number(job);
  }
  while (!make_folder(folder_of(core::JobId{++last}))) {
  }
  counter.write_at(0, std::to_string(last) + "\n");
  sync_folder(runs());
  return core::JobId{last};
}

std::vector<core::JobId> StateFolder::jobs() const {
  std::vector<core::JobId> jobs;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(runs(), error)) {
    const std::string name = entry.path().filename();
    std::uint64_t number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number);
    if (name == std::to_string(number)) jobs.push_back(core::JobId{number});
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    throw system_error("cannot read " + runs(), error.value());
  }
  std::ranges::sort(jobs);
  return jobs;
}

void StateFolder::remove_job(core::JobId job) const {
  const std::string folder = folder_of(job);
  if (const core::SharedSpec spec = spec_in(folder, job); spec && !spec->spool.empty()) {
    spool::Spool(spec->spool).remove();
    ::rmdir(spec->spool.c_str());
  }
  // Without its label and its database, what a crash leaves of the folder is no job.
  ::unlink(label_path(folder).c_str());
  ::unlink(witness_path(folder).c_str());
  ::unlink(database_path(folder).c_str());
  std::error_code error;
  fs::remove_all(folder, error);
  // NFS keeps the open lock file under another name, and so the folder, until it is closed.
  if (error && error != std::errc::directory_not_empty &&
      error != std::errc::device_or_resource_busy) {
    throw system_error("cannot remove " + folder, error.value());
  }
}

std::string StateFolder::folder_of(core::JobId job) const {
  return runs() + "/" + std::to_string(core::number(job));
}

}  // namespace posse::store
