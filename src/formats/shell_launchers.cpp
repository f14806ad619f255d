#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "formats/shell_commands.hpp"
#include "formats/shell_names.hpp"
#include "formats/shell_parser.hpp"
#include "formats/shell_programs.hpp"
#include "formats/shell_wrappers.hpp"

namespace posse::formats::shell {
namespace {

constexpr auto npos = std::string::npos;
constexpr int kMaxLaunches = 100;

/// Programs whose arguments are data, even if they read `sh -c`.
constexpr std::string_view kNoLaunchers = "echo printf grep egrep fgrep pgrep ls cat wc test man";
constexpr std::string_view kOtherShells = "csh tcsh fish rc nu xonsh elvish pwsh";

/// Whether `word` is one of `options`: alone, with its value attached, or last in a cluster.
bool is_one_of(std::string_view options, std::string_view word) {
  if (word.starts_with("--") || word.size() < 2) {
    return listed(options, word.substr(0, word.find('=')));
  }
  const bool cluster = std::ranges::all_of(word.substr(1), is_name_byte);
  return listed(options, word.substr(0, 2)) ||
         (cluster && listed(options, std::string{'-', word.back()}));
}

bool is_script_option(const Word& word) {
  return word.text.starts_with('-') && is_one_of("-c --command", word.text);
}

bool is_shell(const Word& word) {
  return is_posix_shell(word.text) || (word.names_shell && word.text.size() == 1);
}

bool holds_input(const Word& word) {
  return std::ranges::any_of(word.value, [](const Atom& a) { return a.code == Atom::kInput; });
}

/// One pass over the words of a command.
class Launch {
 public:
  Launch(Analysis& analysis, Words words, const Context& context)
      : analysis_(analysis), flow_(analysis.flow), words_(words), context_(context) {}

  void inspect() {
    for (; at_ < words_.size(); ++at_) {
      if (wrapper_ != nullptr && wrapper_option()) continue;
      const Word& word = words_[at_];
      const std::string_view name = base_name(word.text);
      if (is_shell(word) || listed(kOtherShells, name)) {
        shell();
      } else if (listed("-exec -execdir -ok -okdir", name)) {
        mark_found_names();
        expect_program(nullptr);
      } else if (expecting_) {
        program(name);
      }
    }
  }

 private:
  void expect_program(const Wrapper* wrapper) {
    wrapper_ = wrapper;
    expecting_ = true;
    maybe_value_ = false;
    operands_ = wrapper == nullptr ? 0 : wrapper->operands;
  }

  void stop_expecting() {
    wrapper_ = nullptr;
    expecting_ = false;
  }

  /// Call before looking ahead through all the words, so that doing so cannot take long.
  void count_launch() {
    if (++launches_ > kMaxLaunches) {
      throw bad_input(fmt::format(
          "one command starts more than {} shells or runs; split it up, or use a script file",
          kMaxLaunches));
    }
  }

  void forbid(std::size_t first, std::size_t end, const std::string& reason) {
    const Flow::Node all = flow_.add();
    for (; first < std::min(end, words_.size()); ++first) {
      flow_.copy(all, words_[first].flow);
      if (is_marked(words_[first])) flow_.copy(all, replacement_);
    }
    flow_.forbid(all, reason);
  }

  [[nodiscard]] bool is_marked(const Word& word) const {
    return !marker_.empty() && word.text.find(marker_) != npos;
  }

  /// What `find` puts for {} is chosen by the words before its first -exec.
  void mark_found_names() {
    if (std::exchange(in_find_, true)) return;
    marker_ = "{}";
    replacement_ = flow_.add();
    for (const Word& word : words_.first(at_)) flow_.mention(replacement_, word.flow);
  }

  void mark_xargs_input(const std::string& option) {
    const std::size_t letter = option.find_first_not_of("0oprtx", 1);
    if (letter == npos) return;
    if (option.starts_with("--replace")) {
      marker_ = option.find('=') == npos ? "{}" : option.substr(option.find('=') + 1);
    } else if (!is_any(option[letter], "Ii")) {
      return;
    } else if (letter + 1 < option.size()) {
      marker_ = option.substr(letter + 1);
    } else {
      marker_ = option[letter] == 'I' && at_ + 1 < words_.size() ? words_[at_ + 1].text : "{}";
    }
    replacement_ = context_.input;
  }

  static std::string reparsed_by(std::string_view program) {
    return fmt::format(
        "{} would hand an input to a shell as code; quote it for that shell with "
        "\"$(printf %q {{}})\", in a command of one word",
        program);
  }

  /// Takes a wrapper's option or assignment, and returns false for any other word.
  bool wrapper_option() {
    const std::string& text = words_[at_].text;
    const std::string variable(leading_name(text));
    if (!variable.empty() && text[variable.size()] == '=') {
      flow_.copy(flow_.variable(variable), words_[at_].flow);
      maybe_value_ = false;
      return true;
    }
    if (!text.starts_with('-')) return false;

    const bool attached = text.starts_with("--") ? text.find('=') != npos : text.size() > 2;
    if (is_one_of(wrapper_->code, text)) {
      const bool separate = !attached || is_one_of(wrapper_->code, std::string{'-', text.back()});
      forbid(at_, at_ + (separate ? 2 : 1), reparsed_by(wrapper_name_));
    }
    if (is_one_of(wrapper_->joins, text)) forbid(at_, npos, reparsed_by(wrapper_name_));
    if (is_one_of(wrapper_->clears, text)) drops_environment_ = true;
    if (wrapper_name_ == "xargs") mark_xargs_input(text);
    if (text.starts_with("--entrypoint")) entry_point();

    const bool unknown =
        text.starts_with("--") ? text != "--" && !attached : wrapper_->valued == "*";
    maybe_value_ = (unknown && (operands_ == 0 || wrapper_->valued == "*")) ||
                   (text.size() == 2 && is_any(text[1], wrapper_->valued));
    return true;
  }

  /// In `docker run --entrypoint sh IMAGE -c SCRIPT`, the shell is apart from its script.
  void entry_point() {
    count_launch();
    const std::string_view text = words_[at_].text;
    const std::size_t equals = text.find('=');
    if (equals == npos && at_ + 1 == words_.size()) return;
    if (!is_posix_shell(equals == npos ? words_[++at_].text : text.substr(equals + 1))) return;
    const Words rest = words_.subspan(at_);
    const std::size_t option = at_ + (std::ranges::find_if(rest, is_script_option) - rest.begin());
    forbid(option + 1, option + 2, as_argument("the script of an --entrypoint shell"));
  }

  static std::string as_argument(std::string_view script) {
    return fmt::format(
        "an input cannot be put safely into {}; pass it as an argument, as in: sh -c 'gzip \"$1\"' "
        "sh {{}}",
        script);
  }

  void program(std::string_view name) {
    const auto* wrapper =
        std::ranges::find_if(kWrappers, [&](const Wrapper& w) { return listed(w.names, name); });
    if (listed("sbatch qsub bsub at batch", name)) flow_.forbid(context_.input, reparsed_by(name));
    if (wrapper != kWrappers.end()) {
      expect_program(wrapper);
      wrapper_name_ = name;
      if (wrapper->clears == "*") drops_environment_ = true;
    } else if (reparser(name)) {
      at_ = words_.size();
    } else if (name == "posse") {
      nested_run();
      stop_expecting();
    } else if (maybe_value_) {
      maybe_value_ = false;
    } else if (operands_ > 0) {
      --operands_;
    } else {
      unknown_program();
      if (!in_find_) inspect_report(analysis_, words_.subspan(at_), context_);
      if (wrapper_name_ == "sbatch" || name != words_[at_].text) analysis_.run_file(words_[at_]);
      stop_expecting();
      if (listed(kNoLaunchers, name) && !words_[0].text.ends_with("find")) at_ = words_.size();
    }
  }

  /// Programs that join their arguments and give them to a shell.
  bool reparser(std::string_view name) {
    if (listed("ssh rsh", name)) {
      remote_shell(name);
    } else if (words_[at_].text.starts_with("./")) {
      return false;  // The user's own ./parallel or ./watch.
    } else if (listed("parallel sem env_parallel", name)) {
      forbid(at_ + 1, first_source(),
             "parallel would run an input as shell code; give it after ::: instead");
    } else if (listed("watch sg pdsh clush hyperfine tmux", name)) {
      forbid(at_ + 1, npos, reparsed_by(name));
    } else {
      return false;
    }
    return true;
  }

  [[nodiscard]] std::size_t first_source() const {
    std::size_t i = at_;
    while (i < words_.size() && !words_[i].text.starts_with(":::")) ++i;
    return i;
  }

  void remote_shell(std::string_view name) {
    bool has_host = false;
    std::size_t i = at_ + 1;
    for (; i < words_.size(); ++i) {
      const std::string& text = words_[i].text;
      if (!text.starts_with('-')) {
        if (std::exchange(has_host, true)) break;
        continue;
      }
      const std::size_t first = i;
      const bool has_value = text.find_first_of("BbcDEeFIiJLlmOopQRSWw") == text.size() - 1;
      if (has_value && i + 1 < words_.size()) ++i;
      if (words_[i].text.find("ommand") != npos) forbid(first, i + 1, reparsed_by(name));
    }
    forbid(i, npos, reparsed_by(name));
    const bool runs_shell =
        i == words_.size() || is_posix_shell(words_[i].text.substr(0, words_[i].text.find(' ')));
    if (runs_shell) flow_.forbid(context_.input, reparsed_by(name));
  }

  /// An inner run takes a command of one word as a script, and sets the same variables again.
  void nested_run() {
    if (at_ + 1 == words_.size() || !listed("run submit exec", words_[at_ + 1].text)) return;
    count_launch();
    in_nested_run_ = true;
    std::size_t i = at_ + 2;
    for (; i < words_.size() && words_[i].text.starts_with('-'); ++i) {
      const std::string& option = words_[i].text;
      if (option == "--setup") forbid(i + 1, i + 2, nested_run_reason());
      const bool alone = option.starts_with("--") ? option.find('=') != npos : option.size() > 2;
      if (!alone && !listed("-- -k -0 --keep-order --null --tag --dry-run --local --resume --force "
                            "--no-rerun --json --remote-files",
                            option)) {
        ++i;
      }
    }
    if (i + 1 == first_source()) forbid(i, i + 1, nested_run_reason());
  }

  static std::string nested_run_reason() {
    return "an input would become part of the script of an inner posse run; give it after ::: "
           "instead, and write the inner run's placeholders with doubled braces, as {{}}";
  }

  /// `$tool -c 'some text {}'` may or may not start a shell.
  void unknown_program() {
    if (words_[at_].text.ends_with('\0') && at_ + 2 < words_.size() &&
        is_script_option(words_[at_ + 1]) && words_[at_ + 2].text.find_first_of(" \t\n;") != npos) {
      forbid(at_ + 2, at_ + 3, as_argument("the -c text of a program that is not known yet"));
    }
  }

  void shell() {
    const std::size_t name = at_;
    const bool is_program = expecting_;
    bool has_script = false;
    bool reads_input = false;
    std::size_t i = at_ + 1;
    for (; i < words_.size() && is_any(words_[i].text[0], "-+"); ++i) {
      const std::string& option = words_[i].text;
      if (option == "-" || option == "--") {
        ++i;
        break;
      }
      if (option.starts_with("--")) {
        has_script = has_script || option == "--command";
        if (listed("--rcfile --init-file", option)) ++i;
        continue;
      }
      has_script = has_script || option.find('c') != npos;
      reads_input = reads_input || option.find('s') != npos;
      i += std::ranges::count_if(option, [](char c) { return c == 'o' || c == 'O'; });
    }

    if (is_program || has_script) forbid(name + 1, i, as_argument("the options of a shell"));
    if (has_script && i < words_.size()) {
      script(name, i);
    } else if (is_program && !has_script) {
      const std::string reason =
          "a shell would read an input as code from its standard input or a pipe; use sh -c 'gzip "
          "{}' instead";
      if (reads_input || i >= words_.size()) flow_.forbid(context_.input, reason);
      if (i < words_.size()) {
        flow_.forbid(words_[i].contents, reason);
        analysis_.run_file(words_[i]);
      }
    }
    // In `bash $options -c SCRIPT`, $options might also be a script file.
    if (!has_script && i + 1 < words_.size() && words_[i].value.size() == 1 &&
        words_[i].value[0].code == Atom::kUnknown && is_script_option(words_[i + 1])) {
      forbid(i + 2, i + 3, as_argument("the script of a shell whose options are not known yet"));
    }
    if (has_script) at_ = std::min(i, words_.size());
    // The shell of `su -s /bin/sh -c ...` is the value of an option.
    if (has_script || !std::exchange(maybe_value_, false)) stop_expecting();
  }

  void script(std::size_t name, std::size_t index) {
    count_launch();
    const Word& shell = words_[name];
    const Word& word = words_[index];
    if (!is_shell(shell) || (wrapper_ != nullptr && wrapper_->operands == kAll)) {
      flow_.forbid(word.flow, as_argument("this shell's script"));
      return;
    }
    if (is_marked(word)) {
      flow_.forbid(replacement_, as_argument("a script by way of xargs -I or find -exec"));
    }
    if (in_nested_run_) flow_.forbid(word.flow, nested_run_reason());
    flow_.forbid(word.expansions,
                 as_argument("a script by way of a variable or a command substitution"));
    const bool only_inputs = std::ranges::all_of(word.value, [](const Atom& a) {
      return a.code == Atom::kInput || a.code == Atom::kGap || is_any(a.code, " \t\n");
    });
    if (only_inputs && holds_input(word)) {
      throw refused(
          "an input would be the whole script of a shell, and inputs never run as shell code; "
          "write the script with {} where the input belongs, or run script files: bash {}");
    }
    if (word.value.empty()) return;

    Context inner = context_;
    inner.scope = std::to_string(flow_.add());
    analysis_.bind(inner.scope, words_.subspan(index + 1), 0);
    try {
      const Outline outline = Parser(analysis_, word.value, inner).parse();
      analysis_.script_programs[word.first.begin] = certain_programs(outline, analysis_);
    } catch (const SyntaxError&) {
      // With nothing to put in it, the script is for its own shell to judge.
      if (holds_input(word)) throw;
      return;
    }
    analysis_.scripts.insert(word.first.begin);
    if (drops_environment_) hand_over(shell, word);
  }

  void hand_over(const Word& shell, const Word& script) {
    Analysis::Handover handover{shell.first};
    for (const Atom& atom : script.value) {
      if (atom.code != Atom::kInput) continue;
      const core::Piece& piece = analysis_.source.piece(atom.begin);
      handover.variables[variable_name(piece)] = piece;
    }
    if (!handover.variables.empty()) analysis_.handovers[shell.first.begin] = std::move(handover);
  }

  Analysis& analysis_;
  Flow& flow_;
  Words words_;
  const Context& context_;
  std::size_t at_ = 0;
  const Wrapper* wrapper_ = nullptr;
  std::string_view wrapper_name_;
  std::string marker_;  ///< What `xargs -I` or `find -exec` replaces, even within a word.
  Flow::Node replacement_ = 0;
  int launches_ = 0;
  int operands_ = 0;
  bool expecting_ = true;     ///< The next operand names a program.
  bool maybe_value_ = false;  ///< The next word may belong to the last option.
  bool drops_environment_ = false;
  bool in_nested_run_ = false;
  bool in_find_ = false;
};

}  // namespace

void inspect_launch(Analysis& analysis, Words words, const Context& context) {
  Launch(analysis, words, context).inspect();
}

}  // namespace posse::formats::shell
