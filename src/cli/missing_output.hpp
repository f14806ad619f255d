#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>

#include "cli/stream.hpp"
#include "cli/text.hpp"
#include "cli/verbs.hpp"
#include "formats/units.hpp"

namespace posse::cli {

/// Counts the tasks whose output could not be read, to tell of them once.
class MissingOutput {
 public:
  /// Calls `read` unless the record's output has expired. Returns "expired" or "damaged" if the
  /// output is not there, and else nothing.
  template <typename Read>
  std::string_view attempt(const wire::Record& record, const Read& read) {
    if (record.shown == wire::Shown::Expired) {
      if (expired_++ == 0) first_expired_ = record.result.task;
      return "expired";
    }
    try {
      read();
      return {};
    } catch (const Error& error) {
      if (error.cause() != Error::Cause::Damaged) throw;
      if (damaged_++ == 0) damage_ = fmt::format("task {}: {}", record.result.task, error.what());
      return "damaged";
    }
  }

  [[nodiscard]] Exit report() const {
    if (expired_ > 0) {
      say(fmt::format(
          "the output of {} has expired: it had been delivered, and only the latest {} of such "
          "output is kept (POSSE_KEEP_OUTPUT sets the size)",
          expired_ == 1 ? fmt::format("task {}", first_expired_) : count_of(expired_, "task"),
          formats::format_size(keep_bytes())));
    }
    if (damaged_ > 0) {
      say(fmt::format("the stored output of {} is damaged; {}", count_of(damaged_, "task"),
                      damage_));
      return Exit::CannotStore;
    }
    return Exit::Success;
  }

 private:
  std::uint64_t expired_ = 0;
  core::TaskId first_expired_ = 0;
  std::uint64_t damaged_ = 0;
  std::string damage_;
};

}  // namespace posse::cli
