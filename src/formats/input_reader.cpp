#include "formats/input_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <unordered_set>

#include "base/error.hpp"
#include "formats/inputs/array_source.hpp"
#include "formats/inputs/input_bytes.hpp"
#include "formats/inputs/line_source.hpp"
#include "formats/inputs/list_source.hpp"
#include "formats/inputs/table_source.hpp"

namespace posse::formats {
namespace {

constexpr std::size_t kBatchBytes = 64 << 10;
// How far a linked pipe is read past its partner's length, to name its own. It may be endless.
constexpr std::uint64_t kMaxSurplusRows = 1'000'000;

// One source, and its place in a row.
struct Member {
  std::unique_ptr<RowSource> rows;
  std::string name;
  bool is_stream = false;
  std::size_t first_column = 0;
  std::size_t columns = 0;
};

// Linked sources, which advance together: one digit of the product's odometer.
struct Group {
  std::vector<Member> members;
  std::optional<std::uint64_t> size;
  std::uint64_t position = 0;
};

// Opens every file first, so that a missing one is reported before any pipe is waited for.
std::vector<std::optional<InputBytes>> open_files(const std::vector<Source>& sources, int stop_fd) {
  std::vector<std::optional<InputBytes>> files(sources.size());
  bool has_standard_input = false;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (sources[i].kind != Source::Kind::Lines && sources[i].kind != Source::Kind::Table) continue;
    const std::string& path = sources[i].words.at(0);
    InputBytes bytes(path, stop_fd);
    const auto shares = [&](const auto& other) { return other && other->shares_pipe_with(bytes); };
    if ((path == "-" && std::exchange(has_standard_input, true)) ||
        std::ranges::any_of(files, shares)) {
      throw bad_input(bytes.name() + " is named twice, but can be read only once; save it to a " +
                      "file and name that");
    }
    files[i] = std::move(bytes);
  }
  return files;
}

Member make_member(const Source& source, std::optional<InputBytes>& file,
                   const InputOptions& options) {
  if (source.kind == Source::Kind::List) {
    return {list_source(source.words),
            source.linked ? "the list after :::+" : "the list after :::"};
  }
  if (source.kind == Source::Kind::Array) {
    return {array_source(parse_array(source.words.at(0))), "--array " + source.words[0]};
  }
  Member member{nullptr, file->name(), file->is_stream()};
  const Notice notice = options.notice ? options.notice : Notice([](const std::string&) {});
  member.rows = source.kind == Source::Kind::Table
                    ? table_source(std::move(*file), notice)
                    : line_source(std::move(*file), options.null_separated, notice);
  return member;
}

// Reads a source through, which also checks it, unless it has more than `limit` rows. Returns
// nothing if a wait was called off.
std::optional<std::uint64_t> count_rows(const Member& member, std::uint64_t limit) {
  if (const auto size = member.rows->size()) return size;
  std::vector<std::string_view> row(member.columns);
  std::uint64_t count = 0;
  for (; count <= limit; ++count) {
    const Pull pull = member.rows->next(true, row);
    if (pull == Pull::Later) return std::nullopt;
    if (pull == Pull::End) {
      member.rows->rewind();
      break;
    }
  }
  return count;
}

// The length that linked sources share. Pipes come last, when there is a length to hold them to.
std::optional<std::uint64_t> common_length(const Group& group) {
  const Member* first = nullptr;
  std::uint64_t length = 0;
  for (const bool streams : {false, true}) {
    for (const Member& member : group.members) {
      if (member.is_stream != streams) continue;
      const std::uint64_t limit = first != nullptr && streams ? length + kMaxSurplusRows : kMaxRows;
      const std::optional<std::uint64_t> count = count_rows(member, limit);
      if (!count) return std::nullopt;
      if (first == nullptr) {
        first = &member;
        length = *count;
      }
      if (*count == length) continue;
      throw bad_input(fmt::format(
          "linked sources must have the same length, but {} has {} and {} has {}{}; even them up, "
          "or drop the + to run every combination",
          first->name, length, member.name, *count > limit ? "more than " : "",
          std::min(*count, limit)));
    }
  }
  return length;
}

void refuse_repeated_names(const std::vector<std::string>& columns) {
  std::unordered_set<std::string_view> seen;
  for (const std::string& name : columns) {
    if (name.empty() || seen.insert(name).second) continue;
    throw bad_input(fmt::format("two tables have a column named '{}'; rename one of them", name));
  }
}

}  // namespace

struct InputReader::State {
  std::vector<std::string> columns;
  std::optional<std::uint64_t> size;
  /// Batches that need no reading, last first: the spans of a lone array, or the one empty row.
  std::vector<core::Inputs> ready;

  std::vector<Group> groups;
  /// The group to advance next. Those before it have their values in `row`.
  std::size_t level = 0;
  std::vector<std::string_view> row;
  bool finished = false;
  std::exception_ptr failure;

  void build(const std::vector<Source>& sources, const InputOptions& options);
  void update_size();
  Pull advance(bool wait);
  void fill(core::Inputs& batch);
};

void InputReader::State::build(const std::vector<Source>& sources, const InputOptions& options) {
  std::vector<std::optional<InputBytes>> files = open_files(sources, options.stop_fd);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (i == 0 || !sources[i].linked) groups.emplace_back();
    const bool read_once = i == 0 && (sources.size() == 1 || !sources[1].linked);
    if (files[i] && !read_once) files[i]->keep_copy();

    Member member = make_member(sources[i], files[i], options);
    const std::vector<std::string> names = member.rows->columns();
    member.first_column = columns.size();
    member.columns = names.size();
    columns.insert(columns.end(), names.begin(), names.end());
    groups.back().members.push_back(std::move(member));
  }
  refuse_repeated_names(columns);
  row.resize(columns.size());

  for (Group& group : groups) {
    if (group.members.size() == 1 && group.members[0].is_stream) continue;
    // A wait that was called off leaves no rows.
    group.size = common_length(group).value_or(0);
  }
  update_size();
  finished = size == 0;
}

void InputReader::State::update_size() {
  size = 0;
  if (std::ranges::any_of(groups, [](const Group& group) { return group.size == 0; })) return;
  size.reset();
  std::uint64_t product = 1;
  for (const Group& group : groups) {
    if (group.size.value_or(1) > kMaxRows / product) {
      throw bad_input(
          "the combinations of these sources make more than 2^48 tasks; use fewer values, or link "
          "sources with :::+");
    }
    product *= group.size.value_or(1);
  }
  if (std::ranges::all_of(groups, [](const Group& group) { return group.size.has_value(); })) {
    size = product;
  }
}

Pull InputReader::State::advance(bool wait) {
  while (true) {
    Group& group = groups[level];
    // Linked members have one length and are never pipes by now, so they all answer alike.
    Pull pull = Pull::End;
    for (const Member& member : group.members) {
      pull = member.rows->next(wait, {&row[member.first_column], member.columns});
    }
    if (pull == Pull::Later) return pull;
    if (pull == Pull::Ready) {
      ++group.position;
      if (level + 1 == groups.size()) return pull;
      ++level;
      continue;
    }

    if (!group.size) {
      group.size = group.position;
      update_size();
    }
    if (level == 0 || group.size == 0) return Pull::End;
    for (const Member& member : group.members) member.rows->rewind();
    --level;
  }
}

void InputReader::State::fill(core::Inputs& batch) {
  while (batch.values.size() < kBatchBytes) {
    const bool wait = batch.count == 0;
    const Pull pull = advance(wait);
    if (pull != Pull::Ready) {
      finished = pull == Pull::End || wait;
      return;
    }
    batch.append(row);
  }
}

InputReader::InputReader(const std::vector<Source>& sources, const InputOptions& options)
    : state_(std::make_unique<State>()) {
  state_->build(sources, options);
  if (sources.empty()) {
    state_->ready = {{.count = 1}};
  } else if (sources.size() == 1 && sources[0].kind == Source::Kind::Array) {
    state_->ready = parse_array(sources[0].words[0]);
    std::ranges::reverse(state_->ready);
  }
  if (!state_->ready.empty()) state_->finished = true;
}

InputReader::~InputReader() = default;

const std::vector<std::string>& InputReader::columns() const { return state_->columns; }

std::optional<std::uint64_t> InputReader::size() const { return state_->size; }

std::optional<core::Inputs> InputReader::next() {
  State& state = *state_;
  core::Inputs batch{.columns = static_cast<std::uint32_t>(state.columns.size())};
  if (!state.ready.empty()) {
    batch = std::move(state.ready.back());
    state.ready.pop_back();
  } else if (!state.finished && !state.failure) {
    try {
      state.fill(batch);
    } catch (const Error&) {
      // The good rows before a bad one go first.
      state.failure = std::current_exception();
    }
  }
  if (batch.count > 0) return batch;
  if (state.failure) std::rethrow_exception(state.failure);
  return std::nullopt;
}

}  // namespace posse::formats
