#include "store/input_table.hpp"

#include "wire/records.hpp"

namespace posse::store {

void InputTable::append(core::JobId job, core::TaskId first, const core::Inputs& inputs) {
  database_->run("INSERT INTO inputs(job, first, data) VALUES(?,?,?)", job, first,
                 wire::to_blob(inputs));
}

const wire::Chunk* InputTable::from(core::JobId job, core::TaskId task) {
  if (job == cached_job_ && cached_.range().contains(task)) return &cached_;
  Rows rows = database_->query(
      "SELECT first, data FROM inputs WHERE job=?1 AND first >= "
      "(SELECT ifnull(max(first), 0) FROM inputs WHERE job=?1 AND first<=?2) ORDER BY first",
      job, task);
  while (rows.next()) {
    cached_ = {rows.number(0), wire::inputs_from(rows.bytes(1))};
    cached_job_ = job;
    if (cached_.range().end > task) return &cached_;
  }
  return nullptr;
}

std::vector<wire::Chunk> InputTable::slices(core::JobId job, core::Range range) {
  std::vector<wire::Chunk> slices;
  while (const wire::Chunk* chunk = range.empty() ? nullptr : from(job, range.begin)) {
    const core::Range part = chunk->range() & range;
    if (part.empty()) break;
    slices.push_back({part.begin, chunk->inputs.slice(part.begin - chunk->first, part.size())});
    range.begin = part.end;
  }
  return slices;
}

core::RangeSet InputTable::covered(core::JobId job) {
  core::RangeSet tasks;
  for (const wire::Chunk* chunk = from(job, 1); chunk; chunk = from(job, chunk->range().end)) {
    tasks.put(chunk->range());
  }
  return tasks;
}

}  // namespace posse::store
