#pragma once

// Tells a mistaken placeholder from the braces of awk, sed, jq, printf and the shell.

#include <string_view>

namespace posse::formats {

/// A letter of any alphabet, a digit or an underscore.
[[nodiscard]] bool is_letter_like(char c);

/// Whether the text around `{body}` shows that it is another language's.
[[nodiscard]] bool is_foreign(std::string_view before, std::string_view body,
                              std::string_view after, bool after_sed);

/// As `learning-rate`, `sample.id` and `sample name` do, but not `a..z` or `print x`.
[[nodiscard]] bool looks_like_name(std::string_view text);
[[nodiscard]] bool is_awk_statement(std::string_view text);

/// As `03d` and `.2f` are in Python, but not what follows the colon in jq's `{k:1}` or `{k:.x}`.
[[nodiscard]] bool is_format_spec(std::string_view text);

/// Whether `{body}` is one of the forms that GNU parallel has under `--plus`.
[[nodiscard]] bool is_plus_form(std::string_view body, bool after_sed);

}  // namespace posse::formats
