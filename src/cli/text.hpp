#pragma once

// Values as words, for people and for programs.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/tasks.hpp"

namespace posse::cli {

[[nodiscard]] std::string_view name_of(core::TaskState state);
[[nodiscard]] std::string_view name_of(client::JobState state);

/// Why an attempt did not succeed; empty if it did.
[[nodiscard]] std::string reason_for(const core::Result& result);
[[nodiscard]] std::string reason_for(const client::TaskView& task, const wire::Tally& job);
/// As a shell would have it; nothing if Posse ended the task or lost it.
[[nodiscard]] std::optional<int> exit_code_of(const core::Result& result);

/// One line that cannot steer a terminal, cut to about `most` bytes.
[[nodiscard]] std::string printable(std::string_view text, std::size_t most = SIZE_MAX);
/// Words as they would be typed in a shell.
[[nodiscard]] std::string quoted(std::span<const std::string> words);
/// "1 task", "2 tasks".
[[nodiscard]] std::string count_of(std::uint64_t count, std::string_view noun);
[[nodiscard]] std::string local_time(core::WallTime time);
/// With six decimals.
[[nodiscard]] std::string seconds(core::Duration time);

/// Builds one JSON object, member by member.
class JsonObject {
 public:
  JsonObject& raw(std::string_view name, std::string_view json);
  JsonObject& text(std::string_view name, std::string_view value);
  /// Null if it is empty.
  JsonObject& text_or_null(std::string_view name, std::string_view value);
  JsonObject& number(std::string_view name, std::optional<std::uint64_t> value);
  /// Seconds since 1970, or null for the zero time.
  JsonObject& time(std::string_view name, core::WallTime value);
  JsonObject& texts(std::string_view name, std::span<const std::string_view> values);

  [[nodiscard]] std::string str() const { return "{" + members_ + "}"; }

 private:
  std::string members_;
};

/// A job's tasks by the state that users see.
struct Counts {
  explicit Counts(const wire::Tally& tally);

  std::uint64_t waiting = 0;
  std::uint64_t cancelled = 0;
};

/// "3 succeeded, 1 failed", leaving out what there is none of.
[[nodiscard]] std::string counts_text(const wire::Tally& tally);
/// What `status --json` prints.
[[nodiscard]] JsonObject status_json(const wire::JobInfo& job);
/// Its first members alone, for when there may be no job.
[[nodiscard]] JsonObject status_json(std::optional<std::uint64_t> job, const wire::Tally& tally);

}  // namespace posse::cli
