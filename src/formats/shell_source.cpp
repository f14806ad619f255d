#include "formats/shell_source.hpp"

#include <algorithm>

#include "formats/shell_names.hpp"

namespace posse::formats::shell {
namespace {

using core::Piece;

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string out;
  for (const char c : text) {
    if (is_any(c, special)) out += '\\';
    out += c;
  }
  return out;
}

std::string with_replaced(std::string_view text, char from, std::string_view to) {
  std::string out;
  for (const char& c : text) out += c == from ? to : std::string_view(&c, 1);
  return out;
}

// The same choices as GNU parallel makes, so that the two dry runs can be compared.
std::string as_word(std::string_view text) {
  if (text.empty()) return "''";
  if (std::ranges::all_of(text, [](char c) { return is_name_byte(c) || is_any(c, "-+./"); })) {
    return std::string(text);
  }
  std::string out;
  while (!text.empty()) {
    const bool quotes = text[0] == '\'';
    const std::string_view run =
        text.substr(0, quotes ? text.find_first_not_of('\'') : text.find('\''));
    const char mark = quotes ? '"' : '\'';
    out.append(1, mark).append(run).append(1, mark);
    text.remove_prefix(run.size());
  }
  return out;
}

std::string through(Layers layers, std::string text) {
  for (; layers != 0; layers >>= 4) text = escape(text, static_cast<Quoting>(layers & 15));
  return text;
}

std::string reference(const Piece& input, Quoting quoting) {
  std::string variable = variable_reference(input);
  switch (quoting) {
    case Quoting::Double:
    case Quoting::Parameter:
    case Quoting::Document:
      return variable;
    case Quoting::Single:
      return "'\"" + variable + "\"'";
    case Quoting::Ansi:
      return "'\"" + variable + "\"$'";
    default:
      return '"' + variable + '"';
  }
}

}  // namespace

Text Source::add(const WordParts& parts) {
  Text text;
  const auto push = [&](int code) {
    text.push_back({code, size_, size_ + 1});
    ++size_;
  };
  for (const core::Word& part : parts) {
    if (&part != parts.data()) push(Atom::kGap);
    for (const Piece& piece : part) {
      for (const unsigned char c : piece.text) push(c);
      if (piece.kind == Piece::Kind::Text) continue;
      pieces_[size_] = piece;
      push(piece.kind == Piece::Kind::Input ? Atom::kInput : Atom::kNumber);
    }
  }
  ++size_;  // An insertion after this text must not land before the next.
  if (pieces_.size() > kMaxPlaceholders) throw too_many_placeholders();
  return text;
}

void Source::refer(const Atom& input, Quoting quoting) {
  references_[input.begin] = {piece(input.begin), quoting, input.layers};
}

void Source::replace(const Atom& atom, std::string text) {
  replacements_[atom.begin] = {std::move(text), atom.layers, atom.end};
}

void Source::hide_before(const Atom& atom, std::string text) {
  insertions_.insert({atom.begin, {std::move(text), atom.layers}});
}

void Source::hide_after(const Atom& atom, std::string text) {
  insertions_.insert({atom.end, {std::move(text), atom.layers}});
}

Script Source::edited(const Text& text) const {
  Script script;
  std::size_t bytes = 0;
  const auto write = [&](std::string_view fixed, bool hidden) {
    if ((bytes += fixed.size()) > kMaxWordBytes) throw too_long();
    if (script.empty() || script.back().piece.kind != Piece::Kind::Text ||
        script.back().hidden != hidden) {
      script.push_back({.hidden = hidden});
    }
    script.back().piece.text += fixed;
  };
  const auto insert = [&](std::uint32_t place) {
    for (auto [it, end] = insertions_.equal_range(place); it != end; ++it) {
      write(through(it->second.layers, it->second.text), true);
    }
  };

  std::uint32_t done = 0;
  for (const Atom& atom : text) {
    if (atom.begin < done) continue;
    insert(atom.begin);
    if (const auto edit = replacements_.find(atom.begin); edit != replacements_.end()) {
      if (!edit->second.text.empty()) write(through(edit->second.layers, edit->second.text), false);
      done = edit->second.end;
    } else if (atom.code == Atom::kInput) {
      const auto found = references_.find(atom.begin);
      if (found == references_.end()) {
        throw refused(
            "the quoting around a placeholder is not clear; assign it to a variable first (x={})");
      }
      script.push_back(found->second);
    } else if (atom.code == Atom::kNumber) {
      script.push_back({piece(atom.begin)});
    } else {
      write(std::string(1, atom.code == Atom::kGap ? ' ' : static_cast<char>(atom.code)), false);
    }
  }
  if (!text.empty()) insert(text.back().end);
  return script;
}

std::string escape(std::string_view text, Quoting quoting) {
  switch (quoting) {
    case Quoting::Bare:
      return as_word(text);
    case Quoting::Single:
      return with_replaced(text, '\'', R"('"'"')");
    case Quoting::Double:
      return with_backslashes(text, "\\$`\"");
    case Quoting::Ansi:
      return with_backslashes(text, "\\'");
    case Quoting::Parameter:
      // Shells disagree on what a single quote means here, with or without a backslash.
      return with_replaced(with_backslashes(text, "\\$`\"}"), '\'', R"($(printf \\47))");
    case Quoting::Document:
      return with_backslashes(text, "\\$`");
    case Quoting::Backticks:
      return with_backslashes(text, "\\`");
    case Quoting::Comment:
      break;
  }
  return with_replaced(text, '\n', " ");
}

std::string variable_name(const Piece& input) {
  std::string name = "POSSE_INPUT_" + std::to_string(input.column + 1);
  switch (input.modifier) {
    case Piece::Modifier::NoExtension:
      return name + "_NO_EXTENSION";
    case Piece::Modifier::Name:
      return name + "_NAME";
    case Piece::Modifier::Folder:
      return name + "_FOLDER";
    case Piece::Modifier::NameNoExtension:
      return name + "_NAME_NO_EXTENSION";
    case Piece::Modifier::None:
      break;
  }
  return name;
}

std::string variable_reference(const Piece& input) { return "${" + variable_name(input) + "?}"; }

core::Word with_references(const Script& script) {
  core::Word word;
  std::size_t bytes = 0;
  for (const Fragment& fragment : script) {
    const Piece& piece = fragment.piece;
    if (piece.kind != Piece::Kind::Text && piece.kind != Piece::Kind::Input) {
      word.push_back(piece);
      continue;
    }
    const std::string text = piece.kind == Piece::Kind::Text
                                 ? piece.text
                                 : through(fragment.layers, reference(piece, fragment.quoting));
    if ((bytes += text.size()) > kMaxWordBytes) throw too_long();
    append_text(word, text);
  }
  return word;
}

std::string with_values(const Script& script, const core::TaskValues& values) {
  std::string out;
  for (const Fragment& fragment : script) {
    if (fragment.hidden) continue;
    std::string text;
    core::expand(fragment.piece, values, text);
    if (fragment.piece.kind == Piece::Kind::Input) {
      text = escape(text, fragment.quoting);
      // Empty expansions keep a line of the input from ending a here-document.
      if (fragment.quoting == Quoting::Document || fragment.quoting == Quoting::Parameter) {
        text = with_replaced(text, '\n', "${0:+}\n${0:+}");
      }
      text = through(fragment.layers, std::move(text));
    }
    out += text;
  }
  return out;
}

}  // namespace posse::formats::shell
