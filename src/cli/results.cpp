#include <unistd.h>

#include <map>
#include <set>

#include "cli/missing_output.hpp"
#include "cli/table.hpp"
#include "formats/csv_writer.hpp"
#include "formats/result_fields.hpp"

namespace posse::cli {
namespace {

using client::TaskView;
using Cells = std::vector<std::string>;

constexpr std::uint64_t kMaxOutputBytes = 1 << 20;
constexpr std::size_t kMaxFieldColumns = 10'000;

const Cells& measure_names() {
  static const Cells kNames{"state",   "exit_code",   "reason",
                            "seconds", "cpu_seconds", "memory_bytes"};
  return kNames;
}

/// A task's standard output, as far as a table can hold it.
struct Printed {
  std::string text;
  std::optional<std::vector<formats::Field>> fields;
};

/// Names the columns, and makes the rows. No two columns get one name.
class Sheet {
 public:
  explicit Sheet(const wire::JobInfo& job) : job_(job), spool_(job.spool) {
    taken_.insert(measure_names().begin(), measure_names().end());
    taken_.insert({"task", "inputs", "output"});
    const Cells& columns = job.spec->origin.columns;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::string number = columns.size() == 1 ? "" : std::to_string(i + 1);
      inputs_.push_back(claim(columns[i].empty() ? "input" + number : columns[i], "input."));
    }
  }

  /// Gives each field that the task printed a column.
  void survey(const TaskView& task) {
    MissingOutput ignored;
    const Printed printed = read(task, ignored);
    if (!printed.fields) return;
    for (const formats::Field& field : *printed.fields) place_of(field.name);
  }

  [[nodiscard]] Cells header() const {
    Cells cells{"task"};
    for (const Cells& part : {inputs_, measure_names(), fields_}) {
      cells.insert(cells.end(), part.begin(), part.end());
    }
    cells.emplace_back("output");
    return cells;
  }

  Cells row(const TaskView& task) {
    Cells cells{std::to_string(task.task)};
    cells.insert(cells.end(), task.inputs.begin(), task.inputs.end());
    cells.resize(1 + inputs_.size());
    std::ranges::move(measures(task), std::back_inserter(cells));
    const std::size_t first_field = cells.size();
    cells.resize(first_field + fields_.size() + 1);
    Printed printed = read(task, missing_);
    bool placed = printed.fields.has_value();
    for (std::size_t i = 0; printed.fields && i < printed.fields->size(); ++i) {
      // A task that has ended since the survey may bring a new name; its text then stays whole.
      const auto place = places_.find((*printed.fields)[i].name);
      placed &= place != places_.end();
      if (place != places_.end()) cells[first_field + place->second] = (*printed.fields)[i].text;
    }
    if (printed.text.ends_with('\n')) printed.text.pop_back();
    if (!placed) cells.back() = std::move(printed.text);
    return cells;
  }

  std::string json_row(const TaskView& task) {
    JsonObject json;
    json.number("task", task.task).texts("inputs", task.inputs);
    for (std::size_t i = 0; i < task.inputs.size() && i < inputs_.size(); ++i) {
      if (!job_.spec->origin.columns[i].empty()) json.text(inputs_[i], task.inputs[i]);
    }
    const Cells values = measures(task);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::string& name = measure_names()[i];
      if (name == "state" || name == "reason" || values[i].empty()) {
        json.text_or_null(name, values[i]);
      } else {
        json.raw(name, values[i]);
      }
    }
    const Printed printed = read(task, missing_);
    for (std::size_t i = 0; printed.fields && i < printed.fields->size(); ++i) {
      const formats::Field& field = (*printed.fields)[i];
      const std::size_t place = place_of(field.name);
      json.raw(fields_[place], field.json);
    }
    return json.text("output", printed.text).str();
  }

  [[nodiscard]] const MissingOutput& missing() const { return missing_; }

 private:
  std::string claim(std::string name, const char* prefix) {
    while (!taken_.insert(name).second) name.insert(0, prefix);
    return name;
  }

  std::size_t place_of(const std::string& field) {
    const auto [it, added] = places_.try_emplace(field, fields_.size());
    if (added) fields_.push_back(claim(field, "output."));
    if (fields_.size() > kMaxFieldColumns) {
      throw bad_input(
          "the tasks' JSON has over 10,000 different keys, too many for columns; "
          "`posse log --json` prints it as it is");
    }
    return it->second;
  }

  [[nodiscard]] Cells measures(const TaskView& task) const {
    Cells cells{std::string(name_of(task.state)), "", reason_for(task, job_.tally), "", "", ""};
    if (task.verdict() == nullptr) return cells;
    const core::Result& result = task.verdict()->result;
    if (const auto code = exit_code_of(result)) cells[1] = std::to_string(*code);
    if (result.started == core::WallTime()) return cells;
    cells[3] = seconds(result.elapsed);
    cells[4] = seconds(result.cpu);
    cells[5] = std::to_string(result.peak_bytes);
    return cells;
  }

  Printed read(const TaskView& task, MissingOutput& missing) {
    const wire::Record* record = task.verdict();
    if (record == nullptr || record->result.out.extents.empty()) return {};
    const core::Output& output = record->result.out;
    Printed printed;
    const std::string_view lack =
        missing.attempt(*record, [&] { printed.text = spool_.read_tail(output, kMaxOutputBytes); });
    if (!lack.empty()) return {fmt::format("[{}]", lack)};
    if (output.size() <= kMaxOutputBytes) {
      printed.fields = formats::result_fields(printed.text);
      return printed;
    }
    // Only a line that is whole can be JSON.
    const std::size_t cut_line = std::min(printed.text.find('\n'), printed.text.size());
    return {fmt::format("[{} bytes: posse log {}.{}]", output.size(), core::number(job_.job),
                        task.task),
            formats::result_fields(std::string_view(printed.text).substr(cut_line))};
  }

  const wire::JobInfo& job_;
  spool::Spool spool_;
  MissingOutput missing_;
  std::set<std::string> taken_;
  Cells inputs_;
  Cells fields_;
  std::map<std::string, std::size_t> places_;
};

}  // namespace

Exit results_verb(const Arguments& arguments) {
  Target target = find_target(arguments);
  target.require_whole_job("results");
  const wire::JobInfo job = target.info();
  Sheet sheet(job);
  const auto each = [&](wire::GetTasks::Filter filter, const auto& visit) {
    client::for_each_task(target.pages(), {job.job, core::kAllTasks, filter},
                          [&](const auto& task) {
                            visit(task);
                            return true;
                          });
  };
  using Filter = wire::GetTasks::Filter;
  Stream out(STDOUT_FILENO);
  if (!arguments.json) each(Filter::Recorded, [&](const TaskView& task) { sheet.survey(task); });
  if (arguments.json) {
    each(Filter::All, [&](const TaskView& task) { out.write(sheet.json_row(task) + "\n"); });
  } else if (arguments.csv) {
    const auto print = [&](const Cells& cells) {
      std::string line;
      formats::append_csv_row(cells, line);
      out.write(line);
    };
    print(sheet.header());
    each(Filter::All, [&](const TaskView& task) { print(sheet.row(task)); });
  } else {
    Table table(sheet.header());
    each(Filter::All, [&](const TaskView& task) { table.add(sheet.row(task)); });
    table.finish();
  }
  out.flush();
  return sheet.missing().report();
}

}  // namespace posse::cli
