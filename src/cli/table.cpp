#include "cli/table.hpp"

#include <unistd.h>

#include <algorithm>

#include "cli/text.hpp"

namespace posse::cli {
namespace {

constexpr std::size_t kMeasuredRows = 1000;
constexpr std::size_t kMaxCellBytes = 200;

std::size_t characters(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

Table::Table(std::vector<std::string> header) : out_(STDOUT_FILENO), widths_(header.size()) {
  add(std::move(header));
}

void Table::add(std::vector<std::string> cells) {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    cells[i] = printable(cells[i], kMaxCellBytes);
    widths_[i] = std::max(widths_[i], characters(cells[i]));
  }
  if (measured_) return print(cells);
  held_.push_back(std::move(cells));
  if (held_.size() == kMeasuredRows) finish();
}

void Table::finish() {
  measured_ = true;
  for (const auto& cells : std::exchange(held_, {})) print(cells);
  out_.flush();
}

void Table::print(const std::vector<std::string>& cells) {
  std::string line;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    line.append(cells[i]).append(widths_[i] - characters(cells[i]) + 2, ' ');
  }
  line.resize(line.find_last_not_of(' ') + 1);
  out_.write(line + "\n");
}

}  // namespace posse::cli
