#pragma once

#include <span>
#include <string>

namespace posse::formats {

/// Appends one CSV line, ended by LF and quoted (RFC 4180) only where needed. Text that a
/// spreadsheet would run as a formula gets a leading apostrophe; numbers such as -3.5e2 do not.
void append_csv_row(std::span<const std::string> cells, std::string& out);

}  // namespace posse::formats
