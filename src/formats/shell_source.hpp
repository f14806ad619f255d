#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/command.hpp"
#include "formats/placeholders.hpp"

namespace posse::formats::shell {

/// How a shell reads the text at some place.
enum class Quoting : std::uint8_t {
  Bare = 1,
  Single,
  Double,
  Ansi,       ///< $'...'
  Parameter,  ///< "${x:-...}"
  Document,   ///< The body of <<EOF.
  Backticks,
  Comment,
};

/// The quotings that text passes through on its way into a nested script: four bits each, with the
/// innermost in the lowest.
using Layers = std::uint64_t;

/// One character as some shell sees it, with the place in the typed command that it comes from.
/// Removing quotes keeps the place, so an edit found deep in nested scripts applies to what the
/// user typed, and the rest of that stays as it was.
struct Atom {
  static constexpr int kInput = 256;
  static constexpr int kNumber = 257;   ///< {#} or {%}: digits, which are safe to paste.
  static constexpr int kGap = 258;      ///< Between the columns of one {}.
  static constexpr int kUnknown = 259;  ///< The result of an expansion.

  int code = 0;  ///< A byte, or one of the above.
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  Layers layers = 0;

  /// What is left of this atom once `quoting` is removed.
  [[nodiscard]] Atom unquoted(Quoting quoting) const {
    return {code, begin, end, layers << 4 | static_cast<Layers>(quoting)};
  }
};

using Text = std::vector<Atom>;

/// Part of an edited script. The rest is for inputs only.
struct Fragment {
  core::Piece piece;
  Quoting quoting = Quoting::Bare;
  Layers layers = 0;
  bool hidden = false;  ///< Posse's own text, which a preview leaves out.
};

using Script = std::vector<Fragment>;

/// The typed command and the edits to it. A later edit of an atom replaces an earlier one, so the
/// innermost script, which is read last, decides.
class Source {
 public:
  Text add(const WordParts& parts);

  [[nodiscard]] const core::Piece& piece(std::uint32_t place) const { return pieces_.at(place); }

  /// Records the quoting around an input.
  void refer(const Atom& input, Quoting quoting);
  /// Undoes `refer`. An input that no one then refers to is an error, never pasted.
  void forget(const Atom& input) { references_.erase(input.begin); }
  /// In these, `text` is written for the shell that sees `atom`.
  void replace(const Atom& atom, std::string text);
  void hide_before(const Atom& atom, std::string text);
  void hide_after(const Atom& atom, std::string text);

  /// Applies the edits to a text that `add` returned.
  [[nodiscard]] Script edited(const Text& text) const;

 private:
  struct Edit {
    std::string text;
    Layers layers = 0;
    std::uint32_t end = 0;
  };

  std::uint32_t size_ = 0;
  std::map<std::uint32_t, core::Piece> pieces_;
  std::map<std::uint32_t, Fragment> references_;
  std::map<std::uint32_t, Edit> replacements_;
  std::multimap<std::uint32_t, Edit> insertions_;
};

/// `text`, written so that it stands for itself in `quoting`.
[[nodiscard]] std::string escape(std::string_view text, Quoting quoting);

/// The variable that carries an input, such as POSSE_INPUT_1_NAME for {1/}.
[[nodiscard]] std::string variable_name(const core::Piece& input);
/// An expansion of that variable which fails if a wrapper has dropped it.
[[nodiscard]] std::string variable_reference(const core::Piece& input);

/// The script to run, which refers to inputs by variable.
[[nodiscard]] core::Word with_references(const Script& script);
/// The script to show, with one task's inputs quoted in place.
[[nodiscard]] std::string with_values(const Script& script, const core::TaskValues& values);

}  // namespace posse::formats::shell
