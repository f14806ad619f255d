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

/// Reads the words of a command. `columns` is as in `CommandLine`. Throws `Error` (bad input) for a
/// placeholder that names no column.
[[nodiscard]] std::vector<WordParts> find_placeholders(std::span<const std::string> words,
                                                       std::span<const std::string> columns);

/// Appends fixed text, extending the last piece if that is text too.
void append_text(core::Word& word, std::string_view text);

}  // namespace posse::formats
