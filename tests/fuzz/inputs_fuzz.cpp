// Reads the input as lines, as NUL-separated values, as a table or as an array, twice over inside a
// product, and checks that what was accepted up front is then delivered in full.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.hpp"
#include "base/file.hpp"
#include "formats/input_reader.hpp"

namespace {

using posse::formats::Source;

constexpr std::uint64_t kMaxRowsRead = 100'000;

void require(bool condition) {
  if (!condition) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const std::string text(reinterpret_cast<const char*>(data) + 1, size - 1);
  const posse::Fd file(::memfd_create("input", MFD_CLOEXEC));
  require(::write(file.get(), text.data(), text.size()) == std::ssize(text));

  const int mode = data[0] % 8;
  Source source{mode < 2 ? Source::Kind::Lines : Source::Kind::Table,
                {"/dev/fd/" + std::to_string(file.get())}};
  if (mode == 2) source = {Source::Kind::Array, {text}};

  std::optional<posse::formats::InputReader> reader;
  try {
    reader.emplace(std::vector<Source>{{Source::Kind::List, {"a", "b"}}, source},
                   posse::formats::InputOptions{.null_separated = mode == 1});
  } catch (const posse::Error& error) {
    require(error.cause() == posse::Error::Cause::BadInput);
    return 0;
  }
  require(reader->size().has_value());
  if (reader->size() > kMaxRowsRead) return 0;

  std::uint64_t rows = 0;
  while (const auto batch = reader->next()) {
    require(batch->valid() && batch->count > 0 && batch->columns == reader->columns().size());
    rows += batch->count;
  }
  require(rows == reader->size());
  return 0;
}
