#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/command.hpp"

namespace posse::formats {

/// A typed word with its placeholders found. It has one part, unless `{}` stands for several
/// columns: then a new part starts before each further column, as `x{}y` gives `xA` and `By`.
using WordParts = std::vector<core::Word>;

/// `columns` is as in `CommandLine`. Throws `Error` (bad input) for a placeholder that names no
/// column.
[[nodiscard]] WordParts find_placeholders(std::string_view word,
                                          std::span<const std::string> columns);

/// Appends fixed text, extending the last piece if that is text too.
void append_text(core::Word& word, std::string_view text);

}  // namespace posse::formats
