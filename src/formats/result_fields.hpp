#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace posse::formats {

/// One member of a JSON object that a task printed.
struct Field {
  /// The member's key, after the keys of the objects around it: "a.b".
  std::string name;
  /// The value as valid, compact JSON.
  std::string json;
  /// The value for a table cell: a string unquoted, null empty, a number as the task spelled it.
  std::string text;

  bool operator==(const Field&) const = default;
};

/// The members, in order, of the JSON object that is all of `output` or else its last non-blank
/// line. Nested objects are flattened and arrays are kept whole. Names are unique: a repeated one
/// keeps its first place and its last value. Python's bare NaN, Infinity and -Infinity are read as
/// strings. An object nested more than 64 deep counts as plain text.
[[nodiscard]] std::optional<std::vector<Field>> result_fields(std::string_view output);

/// `bytes` as a quoted JSON string, with U+FFFD in place of whatever is not UTF-8.
[[nodiscard]] std::string json_string(std::string_view bytes);

}  // namespace posse::formats
