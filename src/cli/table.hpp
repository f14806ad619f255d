#pragma once

#include <string>
#include <vector>

#include "cli/stream.hpp"

namespace posse::cli {

/// Aligned columns on standard output. The first rows set the widths, so any number can follow.
class Table {
 public:
  explicit Table(std::vector<std::string> header);

  void add(std::vector<std::string> cells);
  void finish();

 private:
  void print(const std::vector<std::string>& cells);

  Stream out_;
  std::vector<std::vector<std::string>> held_;
  std::vector<std::size_t> widths_;
  bool measured_ = false;
};

}  // namespace posse::cli
