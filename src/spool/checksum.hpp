#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

struct XXH3_state_s;

namespace posse::spool {

/// XXH3, 64 bits: guards against accidents, at a small part of the cost of writing the bytes.
[[nodiscard]] std::uint64_t checksum(std::string_view bytes);

/// The same, of bytes that come in parts.
class Checksum {
 public:
  Checksum();
  void add(std::string_view bytes);
  /// The checksum of all that was added since the last call.
  std::uint64_t finish();

 private:
  std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> state_;
};

}  // namespace posse::spool
