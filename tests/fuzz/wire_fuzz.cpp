// Any bytes are refused, or are a message that encodes to a fixed point and that a worker survives.

#include <cstdlib>
#include <cstring>

#include "wire/messages.hpp"
#include "wire/records.hpp"

namespace {

using namespace posse;

std::optional<wire::Message> decode(std::string_view bytes) {
  wire::Decoder decoder;
  while (!bytes.empty()) {
    const std::span<char> space = decoder.space();
    const std::size_t size = bytes.copy(space.data(), space.size());
    decoder.filled(size);
    bytes.remove_prefix(size);
  }
  return decoder.next();
}

void obey(wire::Message message) {
  core::Worker worker({"node", "", 2, 0});
  worker.obey(core::JobBegan{{}, std::make_shared<const core::JobSpec>()});
  std::visit(
      [&]<typename Value>(Value& value) {
        if constexpr (std::is_constructible_v<core::Order, Value>) worker.obey(std::move(value));
      },
      message);
  worker.step();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  // A sound header, so that the fuzzer spends its time behind it.
  std::string frame(8, '\0');
  const auto length = static_cast<std::uint32_t>(size / 8 * 8);
  std::memcpy(frame.data(), &length, 4);
  std::memcpy(frame.data() + 4, &wire::kProtocolVersion, 4);
  for (const std::string& bytes : {std::string(input), frame.append(input)}) {
    std::string first;
    try {
      const std::optional<wire::Message> message = decode(bytes);
      if (!message) continue;
      wire::encode(*message, first);
    } catch (const Error&) {
      continue;
    }
    std::string second;
    wire::encode(decode(first).value(), second);
    if (first != second) std::abort();
    obey(decode(first).value());
  }
  try {
    static_cast<void>(wire::results_from(input));
  } catch (const Error&) {
  }
  return 0;
}
