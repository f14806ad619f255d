#include "store/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/file.hpp"
#include "wire/records.hpp"

namespace posse::store {

core::SharedSpec read_label(const std::string& folder) {
  try {
    return wire::spec_from(read_if_present(label_path(folder)));
  } catch (const Error&) {
    return nullptr;
  }
}

void write_label(const std::string& folder, const core::JobSpec& spec) {
  try {
    File(label_path(folder), O_WRONLY | O_CREAT | O_TRUNC).write_at(0, wire::to_blob(spec));
  } catch (const Error&) {
    // The job is durable by now, and readers fall back on the database.
  }
}

bool exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

}  // namespace posse::store
