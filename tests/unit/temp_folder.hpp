#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

namespace posse {

class TempFolder {
 public:
  TempFolder() : path_(std::filesystem::temp_directory_path() / "posse-test-XXXXXX") {
    if (::mkdtemp(path_.data()) == nullptr) std::abort();
  }
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder() { std::filesystem::remove_all(path_); }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace posse
