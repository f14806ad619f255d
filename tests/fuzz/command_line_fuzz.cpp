// The first byte picks the columns and the shell; the rest is words, separated by NUL.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "formats/command_line.hpp"

namespace {

using posse::core::Piece;

posse::formats::CommandLine read_line(std::string_view bytes) {
  const auto choice = static_cast<unsigned char>(bytes[0]);
  posse::formats::CommandLine line;
  line.columns = {"", "sample", "a b"};
  line.columns.resize(choice % 4);
  line.shell = std::array{"bash", "bash", "dash", "fish"}[choice / 4 % 4];
  line.words.emplace_back();
  for (const char c : bytes.substr(1)) {
    if (c == '\0') {
      line.words.emplace_back();
    } else {
      line.words.back() += c;
    }
  }
  return line;
}

bool holds_input(const posse::core::Word& word) {
  return std::ranges::count(word, Piece::Kind::Input, &Piece::kind) > 0;
}

/// No input may be pasted into the script of the shell that a command starts with.
void check_script(const std::vector<posse::core::Word>& arguments) {
  const auto is = [&](std::size_t i, std::string_view text) {
    return i < arguments.size() && arguments[i].size() == 1 && arguments[i][0].text == text;
  };
  if (!is(0, "bash") && !is(0, "dash") && !is(0, "fish")) return;
  const std::size_t option = is(1, "--norc") ? 2 : 1;
  if (is(option, "-c") && option + 1 < arguments.size() && holds_input(arguments[option + 1])) {
    std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const auto line = read_line({reinterpret_cast<const char*>(data), size});
  try {
    const posse::formats::CompiledCommand compiled(line);
    const std::array<std::string_view, 3> inputs{"a/b.c", "'\"$(x)\n", ""};
    const posse::core::TaskValues values{std::span(inputs).first(line.columns.size()), 1, 1};
    if (compiled.command().arguments.empty()) std::abort();
    check_script(compiled.command().arguments);
    static_cast<void>(compiled.preview(values));
    static_cast<void>(posse::core::refusal(compiled.command(), values));
  } catch (const posse::Error& error) {
    if (error.cause() != posse::Error::Cause::BadInput) std::abort();
  }
  return 0;
}
