#pragma once

// Between the core's values and the tables of records.fbs. Private to wire/.
// Every `unpack` takes a verified table, and reads a missing one as empty.

#include <records_generated.h>

#include <string>
#include <type_traits>
#include <vector>

#include "base/error.hpp"
#include "core/messages.hpp"

namespace posse::wire {

using flatbuffers::Offset;

/// A type of our own, so that the `pack` of each file is found from the templates here.
struct Builder : flatbuffers::FlatBufferBuilder {};

/// Verified bytes that still make no sense.
[[nodiscard]] Error nonsense(std::string_view what);

template <typename Enum>
auto raw(Enum value) {
  return static_cast<std::underlying_type_t<Enum>>(value);
}

template <typename Enum>
Enum checked(std::uint8_t value, Enum last) {
  if (value > raw(last)) throw nonsense("an unknown kind of value");
  return static_cast<Enum>(value);
}

inline std::int64_t raw(core::WallTime time) { return time.time_since_epoch().count(); }
[[nodiscard]] core::Duration duration(std::int64_t microseconds);
inline core::WallTime wall_time(std::int64_t time) { return core::WallTime(duration(time)); }

fb::Range flat(const core::Range& range);
fb::Claim flat(const core::Claim& claim);
fb::Extent flat(const core::Extent& extent);

Offset<flatbuffers::String> pack(Builder& b, const std::string& text);
Offset<fb::Piece> pack(Builder& b, const core::Piece& piece);
Offset<fb::Word> pack(Builder& b, const core::Word& word);
Offset<fb::Fingerprint> pack(Builder& b, const core::Fingerprint& fingerprint);
Offset<fb::JobSpec> pack(Builder& b, const core::JobSpec& spec);
Offset<fb::JobSpec> pack(Builder& b, const core::SharedSpec& spec);
Offset<fb::Inputs> pack(Builder& b, const core::Inputs& inputs);
Offset<fb::Result> pack(Builder& b, const core::Result& result);

std::string unpack(const flatbuffers::String* text);
core::Range unpack(const fb::Range* range);
core::Claim unpack(const fb::Claim* claim);
core::Extent unpack(const fb::Extent* extent);
core::Piece unpack(const fb::Piece* piece);
core::Word unpack(const fb::Word* word);
core::Fingerprint unpack(const fb::Fingerprint* fingerprint);
core::SharedSpec unpack(const fb::JobSpec* spec);
core::Inputs unpack(const fb::Inputs* inputs);
core::Result unpack(const fb::Result* result);

template <typename T>
auto pack_all(Builder& b, const std::vector<T>& items) {
  std::vector<decltype(pack(b, items[0]))> offsets;
  offsets.reserve(items.size());
  for (const T& item : items) offsets.push_back(pack(b, item));
  return items.empty() ? 0 : b.CreateVector(offsets);
}

template <typename T>
auto flat_all(Builder& b, const std::vector<T>& items) {
  std::vector<decltype(flat(items[0]))> structs;
  structs.reserve(items.size());
  for (const T& item : items) structs.push_back(flat(item));
  return items.empty() ? 0 : b.CreateVectorOfStructs(structs);
}

/// Applies `convert` to each element of a vector that may be missing.
template <typename T, typename Convert>
auto map_all(const flatbuffers::Vector<T>* items, const Convert& convert) {
  std::vector<decltype(convert(items->Get(0)))> values;
  if (items == nullptr) return values;
  if constexpr (std::is_pointer_v<T>) {
    // The verifier aligns a vector's length but not the structs that follow it.
    if (items->size() > 0 && reinterpret_cast<std::uintptr_t>(items->Data()) % 8 != 0) {
      throw nonsense("a misaligned list");
    }
  }
  values.reserve(items->size());
  for (const auto* item : *items) values.push_back(convert(item));
  return values;
}

template <typename T>
auto unpack_all(const flatbuffers::Vector<T>* items) {
  return map_all(items, [](const auto* item) { return unpack(item); });
}

/// The root table of `bytes`, which must be aligned to eight.
template <typename Table>
const Table* verified(std::string_view bytes) {
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(),
                                 16, 1 << 24);
  if (bytes.size() < 8 || !verifier.VerifyBuffer<Table>(nullptr)) throw nonsense("broken bytes");
  return flatbuffers::GetRoot<Table>(bytes.data());
}

inline std::string_view bytes_of(const Builder& b) {
  return {reinterpret_cast<const char*>(b.GetBufferPointer()), b.GetSize()};
}

}  // namespace posse::wire
