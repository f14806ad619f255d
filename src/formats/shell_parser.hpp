#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "formats/shell_commands.hpp"

namespace posse::formats::shell {

/// A script that is cut short, or that no shell would accept.
class SyntaxError : public Error {
 public:
  explicit SyntaxError(const std::string& message) : Error(Cause::BadInput, message) {}
};

/// What a script does, as far as is needed beyond the `Analysis`.
struct Outline {
  struct Step {
    std::string program;   ///< Empty if it is not fixed, or if the command sets PATH.
    bool certain = false;  ///< No task succeeds without starting it, and it has no fallback.
    std::size_t pipeline = 0;
    std::vector<std::string> wrapped;  ///< The programs that it is sure to start.
  };
  struct Pipeline {
    Atom first;
    Atom last;
    int stages = 0;
  };

  std::vector<Step> steps;          ///< The simple commands, in the order that they would start.
  std::vector<Pipeline> pipelines;  ///< Those of several stages.
  /// Where a further argument could go, if the script ends with a simple command.
  std::optional<std::uint32_t> end_of_arguments;
};

/// Reads bash's grammar, which includes that of `sh`, in one pass and without building a tree. It
/// accepts some scripts that a shell would not: the shell has the last word on those.
///
/// A misreading can give an input the wrong quotes but cannot make it code, because the script
/// only ever holds the name of a variable.
class Parser {
 public:
  Parser(Analysis& analysis, std::span<const Atom> text, Context context);

  /// Reads all of the text as a script. Throws `Error` (bad input).
  Outline parse();

 private:
  static constexpr int kEnd = -1;

  /// Whether a `{}` of several columns gives several words here, and what ends the word.
  enum class Place : std::uint8_t { Argument, Single, Regex };

  struct Document {
    Word delimiter;
    std::span<const Atom> typed;
    bool strips_tabs;
    Flow::Node reader;
  };

  /// Counts a level of nesting, and puts the context back afterwards.
  class Nested {
   public:
    explicit Nested(Parser& parser);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { parser_.context_ = std::move(saved_); }

   private:
    Parser& parser_;
    Context saved_;
  };

  // Tokens, in shell_parser.cpp.
  [[nodiscard]] int peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead].code : kEnd;
  }
  [[nodiscard]] bool sees(std::string_view bytes) const;
  [[nodiscard]] bool sees_keyword(std::string_view keyword) const;
  [[nodiscard]] bool at_word_end(std::size_t ahead = 0) const;
  [[nodiscard]] std::string peek_name() const;
  bool take(std::string_view bytes);
  bool take_keyword(std::string_view keyword);
  void expect(std::string_view token);
  void skip_blanks();
  void skip_lines();
  [[noreturn]] void fail(std::string_view problem) const;
  [[noreturn]] void unexpected() const;

  // Redirections and here-documents, in shell_parser.cpp.
  bool redirection();
  void read_document(const Document& document);
  void quoted_document(const Document& document, std::span<const Atom> body);

  // Commands, in shell_grammar.cpp.
  void list();
  void and_or();
  [[nodiscard]] bool at_script_end() const;
  /// Marks the steps from `step` on as ones that may not run.
  void doubt_from(std::size_t step);
  void pipeline();
  void command();
  bool compound_command();
  void if_clause();
  void for_clause();
  void case_clause();
  void condition();
  void function_body(const std::string& name);
  void simple_command();
  std::optional<Word> assignment();
  void array(Word& word, const std::string& name);

  // Words, in shell_words.cpp. Each adds what it reads to `word`.
  Word word(Place place = Place::Argument);
  void read_word(Word& word, Place place);
  void unquoted_part(Word& word);
  void literal(Word& word, Quoting quoting);
  void backslash(Word& word, Quoting quoting);
  void quoted_part(Word& word, Quoting quoting);
  void single_quotes(Word& word);
  void double_quotes(Word& word);
  void ansi_quotes(Word& word);
  void check_brace_range() const;
  [[nodiscard]] bool is_input(std::size_t ahead) const { return peek(ahead) == Atom::kInput; }

  // Expansions, in shell_expansions.cpp.
  void dollar(Word& word, Quoting quoting);
  void plain_parameter(Word& word);
  void braced_parameter(Word& word, Quoting quoting);
  void parameter_operation(Word& word, Flow::Node variable, Quoting quoting);
  Word parameter_word(Quoting quoting);
  Flow::Node variable(Word& word, const std::string& name);
  void substitution(Flow::Node input, Flow::Node output);
  void backticks(Word& word, Quoting quoting);
  void subscript(const std::string& array);
  void arithmetic(char open, char close);
  bool take_arithmetic();
  /// How far ahead the bracket that closes the one at `ahead` is, or 0.
  [[nodiscard]] std::size_t closing(std::size_t ahead, char open, char close) const;
  void unknown(Word& word, std::size_t start);
  /// Takes over what a parser of a part of this script has found.
  void adopt(const Outline& inner);

  Analysis& analysis_;
  Flow& flow_;
  Source& source_;
  std::span<const Atom> text_;
  Context context_;
  std::size_t at_ = 0;
  std::size_t command_end_ = 0;      ///< Just past the last token of the last command.
  std::vector<Document> documents_;  ///< Those whose bodies start at the next line.
  Outline outline_;
};

}  // namespace posse::formats::shell
