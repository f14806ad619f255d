#include "store/input_index.hpp"

#include <utility>

namespace posse::store {

InputIndex::InputIndex() {
  database_.script(
      "PRAGMA journal_mode=OFF; PRAGMA cache_size=-8192; BEGIN;"
      "CREATE TABLE added(key, task); CREATE TABLE sorted(key, task, PRIMARY KEY(key, task)) "
      "WITHOUT ROWID");
}

void InputIndex::add(std::string_view key, core::TaskId task) {
  database_.run("INSERT INTO added VALUES(?,?)", key, task);
}

std::optional<core::TaskId> InputIndex::take(std::string_view key) {
  // Sorting once is many times faster than inserting at random into a tree that is on disk.
  if (!std::exchange(sorted_, true)) {
    database_.script("INSERT INTO sorted SELECT key, task FROM added ORDER BY key, task");
  }
  const core::TaskId task =
      database_.number("SELECT task FROM sorted WHERE key=? ORDER BY task", key);
  if (task == 0) return std::nullopt;
  database_.run("DELETE FROM sorted WHERE key=? AND task=?", key, task);
  return task;
}

}  // namespace posse::store
