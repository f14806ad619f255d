#pragma once

#include <optional>
#include <string_view>

#include "core/basics.hpp"
#include "store/database.hpp"

namespace posse::store {

/// Finds tasks by their inputs. It lives in a temporary database, which SQLite moves to disk when
/// it grows, so that ten million inputs cost no memory.
class InputIndex {
 public:
  InputIndex();

  /// All additions come before the first `take`.
  void add(std::string_view key, core::TaskId task);
  /// Removes and returns the first task that was added with `key`.
  std::optional<core::TaskId> take(std::string_view key);

 private:
  Database database_{""};
  bool sorted_ = false;
};

}  // namespace posse::store
