#pragma once

// A frame is the length of its body and the protocol version, four little-endian bytes each, and
// then a FlatBuffers `Envelope` padded to a multiple of eight, which keeps the next one aligned.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/worker.hpp"
#include "wire/requests.hpp"

namespace posse::wire {

inline constexpr std::uint32_t kProtocolVersion = 1;
inline constexpr std::size_t kMaxFrameBytes = 64 << 20;

/// Tells a keeper the job that its next shifts belong to.
struct Duty {
  core::JobId job{};
  core::SharedSpec spec;
  std::string spool;
  std::string node;
  std::uint32_t slot = 0;  ///< From 1.
};

struct Shift {
  core::Grant tasks;
  std::uint32_t cell = 0;  ///< Where in the start journal to note each start.
};

/// Ends a keeper's shift after the current task, and kills that task if it is in `kill`.
struct Recess {
  core::Range kill;
};

using Message = std::variant<core::Hello, core::Report, core::JobBegan, core::JobEnded, core::Grant,
                             core::Halt, core::Recall, core::Ack, Duty, Shift, Recess,
                             core::ShiftReport, Trouble, Submit, Reopen, Feed, StopJob, CancelTask,
                             GetJob, GetTasks, Follow, Receipt, JobInfo, Page, Refusal>;

template <typename T, typename... List>
inline constexpr bool kIsOneOf = (std::is_same_v<T, List> || ...);
template <typename T>
inline constexpr bool kIsRequest =
    kIsOneOf<T, Submit, Reopen, Feed, StopJob, CancelTask, GetJob, GetTasks, Follow>;

/// Appends a frame. Throws `Error` if it would be too large.
void encode(const Message& message, std::string& out);

/// Cuts a stream of bytes into verified messages.
class Decoder {
 public:
  /// Where the next bytes go; tell `filled` how many came.
  [[nodiscard]] std::span<char> space();
  void filled(std::size_t bytes) { end_ += bytes; }

  /// The next message, if it is whole. Throws `Error` (unreachable) if the bytes are none.
  std::optional<Message> next();

 private:
  std::vector<char> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace posse::wire
