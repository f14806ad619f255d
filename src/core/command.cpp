#include "core/command.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace posse::core {
namespace {

constexpr auto npos = std::string_view::npos;

std::string_view name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// As in GNU parallel, all of ".bashrc" is an extension.
std::string_view without_extension(std::string_view path) {
  const std::size_t last = path.find_last_of("./");
  return last != npos && path[last] == '.' ? path.substr(0, last) : path;
}

std::string_view folder_of(std::string_view path) {
  const std::size_t name_end = path.find_last_not_of('/');
  if (name_end == npos) return path.empty() ? "." : "/";
  const std::size_t slash = path.rfind('/', name_end);
  if (slash == npos) return ".";
  const std::size_t folder_end = path.find_last_not_of('/', slash);
  return folder_end == npos ? "/" : path.substr(0, folder_end + 1);
}

std::string_view input_of(const Piece& piece, const TaskValues& values) {
  if (piece.column >= values.inputs.size()) return {};
  const std::string_view input = values.inputs[piece.column];
  switch (piece.modifier) {
    case Piece::Modifier::NoExtension:
      return without_extension(input);
    case Piece::Modifier::Name:
      return name_of(input);
    case Piece::Modifier::Folder:
      return folder_of(input);
    case Piece::Modifier::NameNoExtension:
      return without_extension(name_of(input));
    case Piece::Modifier::None:
      break;
  }
  return input;
}

void append_number(std::uint64_t number, std::string& out) {
  std::array<char, 20> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

bool is_integer(std::string_view text) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

// The message may go to a terminal, and the input may be long or hold control codes.
std::string excerpt(std::string_view text) {
  constexpr std::size_t kShownBytes = 60;
  std::string shown(text.substr(0, kShownBytes));
  std::ranges::replace_if(
      shown, [](unsigned char c) { return c < ' ' || c == '\x7f'; }, '?');
  return text.size() > kShownBytes ? shown + "..." : shown;
}

}  // namespace

void expand(const Piece& piece, const TaskValues& values, std::string& out) {
  switch (piece.kind) {
    case Piece::Kind::Text:
      out += piece.text;
      break;
    case Piece::Kind::Input:
      out += input_of(piece, values);
      break;
    case Piece::Kind::TaskNumber:
      append_number(values.task, out);
      break;
    case Piece::Kind::SlotNumber:
      append_number(values.slot, out);
      break;
  }
}

void expand(const Word& word, const TaskValues& values, std::string& out) {
  for (const Piece& piece : word) expand(piece, values, out);
}

std::string refusal(const Command& command, const TaskValues& values) {
  for (const Piece& piece : command.integers) {
    if (piece.kind != Piece::Kind::Input) continue;
    const std::string_view value = input_of(piece, values);
    if (!is_integer(value)) {
      return "the input '" + excerpt(value) +
             "' is not an integer, and the command uses it in shell arithmetic";
    }
  }
  return {};
}

}  // namespace posse::core
