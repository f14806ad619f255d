#pragma once

// Which programs a command cannot do without. Both functions err on the side of leaving one out.

#include <string>
#include <vector>

#include "formats/shell_parser.hpp"

namespace posse::formats::shell {

/// The external programs that a script needs.
[[nodiscard]] std::vector<std::string> certain_programs(const Outline& outline,
                                                        const Analysis& analysis);

/// The programs that a command starts through `env`, `timeout`, `sh -c` and their like. Call it
/// after `inspect_launch`.
[[nodiscard]] std::vector<std::string> wrapped_programs(Words words, const Analysis& analysis);

}  // namespace posse::formats::shell
