#include <fmt/core.h>

#include "cli/missing_output.hpp"
#include "cli/output_writer.hpp"
#include "formats/result_fields.hpp"

namespace posse::cli {
namespace {

/// The record to show: of the attempt asked for, or else of the last that ran.
const wire::Record* record_of(const client::TaskView& task, std::optional<std::uint32_t> attempt) {
  const wire::Record* found = nullptr;
  for (const wire::Record& record : task.records) {
    const bool ran = record.result.epoch != core::Epoch();
    if (ran && attempt.value_or(record.result.attempt) == record.result.attempt) found = &record;
  }
  return found;
}

/// The length of `bytes` without a last character that may go on in the next extent.
std::size_t whole_characters(std::string_view bytes) {
  for (std::size_t back = 1; back <= std::min<std::size_t>(3, bytes.size()); ++back) {
    if ((bytes[bytes.size() - back] & 0xC0) == 0xC0) return bytes.size() - back;
  }
  return bytes.size();
}

/// Writes the inside of a JSON string an extent at a time, since output may be gigabytes.
void write_escaped(Stream& out, spool::Spool& spool, const core::Output& output) {
  std::string bytes;
  for (const core::Extent& extent : output.extents) {
    bytes += spool.read(extent);
    const bool last = &extent == &output.extents.back();
    const std::size_t size = last ? bytes.size() : whole_characters(bytes);
    const std::string json = formats::json_string(std::string_view(bytes).substr(0, size));
    out.write(std::string_view(json).substr(1, json.size() - 2));
    bytes.erase(0, size);
  }
}

void write_json(Stream& out, spool::Spool& spool, const wire::Record& record,
                MissingOutput& missing) {
  const core::Result& result = record.result;
  out.write(
      fmt::format(R"({{"task": {}, "attempt": {}, "stdout": ")", result.task, result.attempt));
  bool in_errors = false;
  const std::string_view lack = missing.attempt(record, [&] {
    write_escaped(out, spool, result.out);
    out.write(R"(", "stderr": ")");
    in_errors = true;
    write_escaped(out, spool, result.err);
  });
  if (!in_errors) out.write(R"(", "stderr": ")");
  out.write(
      fmt::format("\", \"missing\": {}}}\n", lack.empty() ? "null" : formats::json_string(lack)));
}

}  // namespace

Exit log_verb(const Arguments& arguments) {
  Target target = find_target(arguments);
  const wire::JobInfo job = target.info();
  OutputWriter writer(job.spool, arguments.tuning.tag, nullptr);
  spool::Spool spool(job.spool);
  MissingOutput missing;
  // Only tasks with a record have output, however many more there are.
  const wire::GetTasks request{
      job.job, target.range(),
      target.task ? wire::GetTasks::Filter::All : wire::GetTasks::Filter::Recorded,
      arguments.tuning.tag};
  client::for_each_task(target.pages(), request, [&](const client::TaskView& task) {
    const wire::Record* record = record_of(task, arguments.attempt);
    if (record != nullptr && arguments.json) {
      write_json(writer.out(), spool, *record, missing);
    } else if (record != nullptr) {
      missing.attempt(*record, [&] { writer.write(record->result, task.inputs, false); });
    } else if (target.task && arguments.attempt) {
      throw bad_input(
          fmt::format("task {} has no finished attempt {}", task.task, *arguments.attempt));
    } else if (target.task) {
      say(fmt::format("task {} is {}, and has no stored output", task.task, name_of(task.state)));
    }
    return true;
  });
  writer.flush();
  return missing.report();
}

}  // namespace posse::cli
