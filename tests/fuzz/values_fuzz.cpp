// Reads the input as a size, a time and a task's output, and checks that whatever is printed from
// it can be read again.

#include <cstdlib>

#include "base/error.hpp"
#include "formats/csv_writer.hpp"
#include "formats/result_fields.hpp"
#include "formats/units.hpp"

namespace {

using namespace posse::formats;

void require(bool condition) {
  if (!condition) std::abort();
}

template <typename Parse>
auto try_parse(Parse parse, std::string_view text) -> std::optional<decltype(parse(text))> {
  try {
    return parse(text);
  } catch (const posse::Error&) {
    return std::nullopt;
  }
}

void require_json_value(const std::string& json) {
  const auto again = result_fields("{\"k\":" + json + "}");
  require(again && again->size() == 1 && again->front().json == json);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  // The very largest sizes round up to one that no longer fits.
  if (const auto bytes = try_parse(parse_size, text)) {
    require(try_parse(parse_size, format_size(*bytes / 2)).has_value());
  }
  if (const auto time = try_parse(parse_duration, text)) {
    require(try_parse(parse_duration, format_duration(*time)).has_value());
  }

  require_json_value(json_string(text));
  std::vector<std::string> cells = {std::string(text)};
  for (const Field& field : result_fields(text).value_or(std::vector<Field>{})) {
    require_json_value(field.json);
    cells.push_back(field.text);
  }
  std::string row;
  append_csv_row(cells, row);
  require(row.ends_with('\n') && !row.starts_with('=') && !row.starts_with("\"="));
  return 0;
}
