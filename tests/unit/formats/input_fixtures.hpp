#pragma once

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/file.hpp"
#include "formats/input_reader.hpp"

namespace posse::formats::test {

using Row = std::vector<std::string>;
using Rows = std::vector<Row>;

class TempFile {
 public:
  explicit TempFile(std::string_view contents, const std::string& extension = ".csv")
      : path_(::testing::TempDir() + "posse-XXXXXX" + extension) {
    const Fd created(::mkstemps(path_.data(), static_cast<int>(extension.size())));
    File(path_, O_WRONLY).write_at(0, contents);
  }
  TempFile(const TempFile&) = delete;
  TempFile& operator=(const TempFile&) = delete;
  ~TempFile() { ::unlink(path_.c_str()); }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// Tests write and read on one thread, so a reader that waits when it should not never returns.
class Pipe {
 public:
  Pipe() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw system_error("pipe");
    reading_ = Fd(ends[0]);
    writing_ = Fd(ends[1]);
  }
  /// A pipe whose writer has already finished.
  explicit Pipe(std::string_view contents) : Pipe() {
    write(contents);
    close();
  }

  void write(std::string_view bytes) const {
    ASSERT_EQ(::write(writing_.get(), bytes.data(), bytes.size()), std::ssize(bytes));
  }
  void close() { writing_ = Fd(); }

  [[nodiscard]] int fd() const { return reading_.get(); }
  [[nodiscard]] std::string path() const { return "/dev/fd/" + std::to_string(fd()); }

 private:
  Fd reading_;
  Fd writing_;
};

inline Source list(Row values) { return {Source::Kind::List, std::move(values)}; }
inline Source lines(const std::string& path) { return {Source::Kind::Lines, {path}}; }
inline Source array(const std::string& range) { return {Source::Kind::Array, {range}}; }
inline Source table(const std::string& path) { return {Source::Kind::Table, {path}}; }
inline Source linked(Source source) {
  source.linked = true;
  return source;
}

inline void append_rows(const core::Inputs& batch, Rows& rows) {
  EXPECT_TRUE(batch.valid());
  for (core::RowCursor cursor(batch); !cursor.done();) {
    const auto row = cursor.next();
    rows.emplace_back(row.begin(), row.end());
  }
}

inline Rows next_rows(InputReader& reader) {
  Rows rows;
  if (const auto batch = reader.next()) append_rows(*batch, rows);
  return rows;
}

inline Rows remaining_rows(InputReader& reader) {
  Rows rows;
  while (const auto batch = reader.next()) append_rows(*batch, rows);
  return rows;
}

/// The message with which `action` is refused as bad input.
template <typename Action>
std::string refusal(Action action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.cause(), Error::Cause::BadInput);
    return error.what();
  }
  return "(accepted)";
}

struct Outcome {
  Row columns;
  Rows rows;
  /// Each on a line of its own.
  std::string notices;
};

inline Outcome read_all(const std::vector<Source>& sources, bool null_separated = false) {
  Outcome outcome;
  InputReader reader(sources, {.null_separated = null_separated, .notice = [&](const auto& text) {
                                 outcome.notices += text + "\n";
                               }});
  outcome.columns = reader.columns();
  outcome.rows = remaining_rows(reader);
  EXPECT_EQ(reader.size(), outcome.rows.size());
  return outcome;
}

inline std::string refusal_before_any_row(const std::vector<Source>& sources) {
  return refusal([&] { const InputReader reader(sources, {}); });
}

inline ::testing::AssertionResult mentions(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "'" << part << "' is not in: " << text;
}

inline std::string utf16(std::u16string_view text, bool big_endian = false) {
  std::string bytes;
  for (const char16_t unit : u'\uFEFF' + std::u16string(text)) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

/// Enough numbered lines to fill several of the blocks in which files are read.
inline constexpr std::size_t kManyLines = 50'000;
inline std::string many_lines(std::string_view ending) {
  std::string text;
  for (std::size_t i = 1; i <= kManyLines; ++i) text.append("line-" + std::to_string(i)) += ending;
  return text;
}

}  // namespace posse::formats::test
