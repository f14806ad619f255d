#include "cli/text.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <ctime>

#include "formats/command_line.hpp"
#include "formats/result_fields.hpp"
#include "formats/units.hpp"

namespace posse::cli {

using core::Outcome;

std::string_view name_of(core::TaskState state) {
  constexpr std::array kNames{"waiting", "running", "succeeded", "failed", "cancelled"};
  return kNames.at(static_cast<std::size_t>(state));
}

std::string_view name_of(client::JobState state) {
  constexpr std::array kNames{"running", "interrupted", "succeeded", "failed", "cancelled"};
  return kNames.at(static_cast<std::size_t>(state));
}

std::string reason_for(const core::Result& result) {
  const std::string detail = result.detail.empty() ? "" : ": " + result.detail;
  switch (result.outcome) {
    case Outcome::Exited:
      return result.code == 0 ? "" : fmt::format("exit code {}", result.code);
    case Outcome::Signalled:
      return fmt::format("signal {} ({})", result.code, ::strsignal(result.code));
    case Outcome::TimedOut:
      return "timeout: ended after " + formats::format_duration(result.elapsed);
    case Outcome::OutOfMemory:
      return fmt::format("out of memory{} at {}", detail.empty() ? ": over its limit" : detail,
                         formats::format_size(result.peak_bytes));
    case Outcome::NotStarted:
      return result.detail;
    case Outcome::OutputCut:
      return "output not stored" + detail;
    case Outcome::Halted:
      return (result.state == core::TaskState::Cancelled ? "cancelled" : "interrupted") + detail;
    case Outcome::Lost:
      break;
  }
  return "lost: its worker died, and its fate is unknown";
}

std::string reason_for(const client::TaskView& task, const wire::Tally& job) {
  if (task.verdict() != nullptr) return reason_for(task.verdict()->result);
  if (task.state != core::TaskState::Cancelled) return {};
  if (job.stop == core::Stop::MaxFails) return "cancelled by --max-fails";
  return job.stop == core::Stop::Cancelled ? "cancelled" : "not an input of the resumed run";
}

std::optional<int> exit_code_of(const core::Result& result) {
  if (result.outcome == Outcome::Exited || result.outcome == Outcome::NotStarted)
    return result.code;
  return result.outcome == Outcome::Signalled ? std::optional(128 + result.code) : std::nullopt;
}

std::string printable(std::string_view text, std::size_t most) {
  std::string line;
  unsigned char previous = 0;
  for (const unsigned char byte : text) {
    const bool continues = (byte & 0xC0) == 0x80;
    if (line.size() >= most + (continues && most != SIZE_MAX ? 3 : 0)) return line + "...";
    if (byte == '\n' || byte == '\t') {
      line += byte == '\n' ? "\\n" : "\\t";
    } else if (byte < 0x20 || byte == 0x7F || (previous == 0xC2 && continues && byte < 0xA0)) {
      if (byte >= 0x80) line.pop_back();
      line += fmt::format("\\x{:02x}", byte);
    } else {
      line.push_back(static_cast<char>(byte));
    }
    previous = byte;
  }
  return line;
}

std::string quoted(std::span<const std::string> words) {
  std::string line;
  for (const std::string& word : words) {
    line += (line.empty() ? "" : " ") + formats::shell_quote(word);
  }
  return line;
}

std::string count_of(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string local_time(core::WallTime time) {
  const std::time_t since_1970 = std::chrono::system_clock::to_time_t(time);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%F %T", ::localtime_r(&since_1970, &parts));
  return text.data();
}

std::string seconds(core::Duration time) {
  return fmt::format("{}.{:06}", time.count() / 1'000'000, time.count() % 1'000'000);
}

JsonObject& JsonObject::raw(std::string_view name, std::string_view json) {
  if (!members_.empty()) members_ += ", ";
  members_.append(formats::json_string(name)).append(": ").append(json);
  return *this;
}

JsonObject& JsonObject::text(std::string_view name, std::string_view value) {
  return raw(name, formats::json_string(value));
}

JsonObject& JsonObject::text_or_null(std::string_view name, std::string_view value) {
  return value.empty() ? raw(name, "null") : text(name, value);
}

JsonObject& JsonObject::number(std::string_view name, std::optional<std::uint64_t> value) {
  return raw(name, value ? std::to_string(*value) : "null");
}

JsonObject& JsonObject::time(std::string_view name, core::WallTime value) {
  return raw(name, value == core::WallTime() ? "null" : seconds(value.time_since_epoch()));
}

JsonObject& JsonObject::texts(std::string_view name, std::span<const std::string_view> values) {
  std::string list;
  for (const std::string_view value : values) {
    list.append(list.empty() ? "" : ", ").append(formats::json_string(value));
  }
  return raw(name, "[" + list + "]");
}

Counts::Counts(const wire::Tally& tally) : cancelled(tally.cancelled) {
  (client::given_up(tally) ? cancelled : waiting) += client::unfinished(tally) - tally.running;
}

std::string counts_text(const wire::Tally& tally) {
  const Counts counts(tally);
  std::string text;
  for (const auto& [count, state] : {std::pair(tally.succeeded, "succeeded"),
                                     {tally.failed, "failed"},
                                     {counts.cancelled, "cancelled"},
                                     {tally.running, "running"},
                                     {counts.waiting, "waiting"}}) {
    if (count > 0) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, state);
  }
  return text.empty() ? "none" : text;
}

JsonObject status_json(std::optional<std::uint64_t> job, const wire::Tally& tally) {
  const Counts counts(tally);
  JsonObject tasks;
  tasks.number("total", tally.total)
      .number("waiting", counts.waiting)
      .number("running", tally.running)
      .number("succeeded", tally.succeeded)
      .number("failed", tally.failed)
      .number("cancelled", counts.cancelled);
  return JsonObject()
      .number("job", job)
      .text("state", name_of(client::state_of(tally)))
      .raw("tasks", tasks.str());
}

JsonObject status_json(const wire::JobInfo& job) {
  JsonObject status = status_json(core::number(job.job), job.tally);
  status.text("command", quoted(job.spec->origin.words))
      .text("folder", job.spec->folder)
      .time("started", job.created)
      .time("finished", job.finished);
  if (!job.damage.empty()) status.text("damage", job.damage);
  return status;
}

}  // namespace posse::cli
