#include "store/retention.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstdlib>
#include <optional>
#include <set>

#include "store/files.hpp"
#include "store/lock.hpp"
#include "store/store.hpp"

namespace posse::store {
namespace {

struct Entry {
  core::JobId job{};
  std::optional<std::uint64_t> bytes;
};

File open_list(const StateFolder& state) {
  File list(state.runs() + "/kept", O_RDWR | O_CREAT);
  list.lock();
  return list;
}

std::vector<Entry> parse(const std::string& text) {
  std::vector<Entry> entries;
  for (std::size_t at = 0, end = 0; (end = text.find('\n', at)) != std::string::npos;
       at = end + 1) {
    char* rest = nullptr;
    Entry entry{core::JobId{std::strtoull(&text[at], &rest, 10)}};
    if (rest[0] == ' ' && rest[1] != '?') entry.bytes = std::strtoull(rest, nullptr, 10);
    entries.push_back(entry);
  }
  return entries;
}

/// What a job keeps after expiring down to `room`, or nothing if that cannot be done now.
std::optional<std::uint64_t> shrink(const StateFolder& state, core::JobId job, std::uint64_t room) {
  const std::string folder = state.folder_of(job);
  if (!exists(folder)) return 0;
  try {
    if (const std::optional<Lock> lock = Lock::try_acquire(folder)) {
      if (!exists(database_path(folder))) return 0;
      Store store(folder);
      return store.has(job) ? store.expire(job, room) : 0;
    }
  } catch (const Error&) {
    // Whoever asks for this job will be told what is wrong with it.
  }
  return std::nullopt;
}

}  // namespace

void note_run_began(const StateFolder& state, core::JobId job) {
  const File list = open_list(state);
  list.write_at(list.size(), fmt::format("{} ?\n", core::number(job)));
}

void note_run_ended(const StateFolder& state, core::JobId job, std::uint64_t kept_bytes,
                    std::uint64_t keep_bytes) {
  const File list = open_list(state);
  std::vector<Entry> entries = parse(list.read_all());
  std::vector<Entry> newest_first;
  if (kept_bytes > 0) newest_first.push_back({job, kept_bytes});
  std::set<core::JobId> seen{job};
  // Runs with little output have a share of their own, or one large run would wipe them all out.
  std::uint64_t small_room = keep_bytes / 8;
  std::uint64_t large_room = keep_bytes - small_room;
  const auto room_for = [&](std::uint64_t bytes) -> std::uint64_t& {
    return bytes <= keep_bytes / 1024 ? small_room : large_room;
  };
  room_for(kept_bytes) -= std::min(room_for(kept_bytes), kept_bytes);
  for (auto it = entries.rbegin(); it != entries.rend(); ++it) {
    if (!seen.insert(it->job).second) continue;
    if (newest_first.size() >= kMaxKeepingJobs) small_room = large_room = 0;
    if (!it->bytes) it->bytes = shrink(state, it->job, UINT64_MAX);
    std::uint64_t& room = room_for(it->bytes.value_or(0));
    if (it->bytes > room) it->bytes = shrink(state, it->job, room);
    room -= std::min(room, it->bytes.value_or(0));
    if (it->bytes != 0) newest_first.push_back(*it);
  }
  std::string text;
  for (auto it = newest_first.rbegin(); it != newest_first.rend(); ++it) {
    text += std::to_string(core::number(it->job)) + " " +
            (it->bytes ? std::to_string(*it->bytes) : "?") + "\n";
  }
  list.write_at(0, text);
  list.resize(text.size());
}

}  // namespace posse::store
