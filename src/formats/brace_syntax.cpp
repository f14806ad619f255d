#include "formats/brace_syntax.hpp"

#include <algorithm>

#include "formats/shell_names.hpp"

namespace posse::formats {
namespace {

using shell::is_any;
using shell::is_digit;
using shell::is_name_byte;
using shell::listed;

constexpr auto npos = std::string_view::npos;

std::string_view after_any(std::string_view text, std::string_view bytes) {
  return text.substr(std::min(text.find_first_not_of(bytes), text.size()));
}

bool has_only_letters_and(std::string_view text, std::string_view others) {
  return std::ranges::all_of(text, [&](char c) { return is_letter_like(c) || is_any(c, others); });
}

/// What follows the flags, width and precision of a conversion such as `-8.2f`.
std::string_view after_width(std::string_view text) {
  text = after_any(text, "<>^+-,0123456789");
  const bool precision = text.size() > 1 && text[0] == '.' && is_digit(text[1]);
  return precision ? after_any(text.substr(1), "0123456789") : text;
}

/// As in `2{p}`, `1!{d}` and `/pattern/{p}`, but not in the path `out/{p}`.
bool ends_with_sed_address(std::string_view text) {
  const std::string_view last = text.substr(text.find_last_of(" '\";") + 1);
  if (last.empty()) return false;
  return last.ends_with('!') || std::ranges::all_of(last, is_digit) ||
         (last.starts_with('/') && last.ends_with('/') && std::ranges::count(last, '/') == 2);
}

}  // namespace

bool is_letter_like(char c) { return is_name_byte(c) || static_cast<unsigned char>(c) >= 0x80; }

bool is_foreign(std::string_view before, std::string_view body, std::string_view after,
                bool after_sed) {
  if (after_sed && listed("p d q n N P D g G h H x", body) && ends_with_sed_address(before))
    return true;
  if (after.starts_with('>') || after.starts_with('<')) return true;  // bash: {fd}>file
  if (before.ends_with('%') || before.ends_with('^') || before.ends_with("->")) return true;
  if (before.ends_with("HEAD@")) return true;
  // Perl's $hash{key}, and TeX's \begin{name}. A tab or a newline is more likely than \t or \n.
  std::size_t start = before.size();
  while (start > 0 && is_name_byte(before[start - 1])) --start;
  const std::string_view name = before.substr(start);
  if (start == 0 || name.empty()) return false;
  return before[start - 1] == '$' || (before[start - 1] == '\\' && name != "t" && name != "n");
}

bool is_awk_statement(std::string_view text) {
  return listed("print printf next nextfile exit getline break continue return delete",
                text.substr(0, text.find(' ')));
}

bool looks_like_name(std::string_view text) {
  if (text.empty() || is_digit(text[0]) || !is_letter_like(text[0])) return false;
  // One letter and a space start a command of sed, as in {w out.txt}.
  return is_letter_like(text.back()) && has_only_letters_and(text, "-. ") &&
         text.find("..") == npos && text.find(' ') != 1;
}

bool is_format_spec(std::string_view text) {
  const std::string_view type = after_width(text);
  if (!type.empty()) return listed("d f e g s x X %", type) && (type != text || type != "x");
  return text.size() > 1 && (is_any(text[0], "<>^") || (text[0] == '0' && is_digit(text[1])));
}

bool is_plus_form(std::string_view body, bool after_sed) {
  const std::string_view form = after_any(body, "0123456789");
  if (listed("## 0# 0%", body) || listed(".. ... /.. /... +/ +. +.. +...", form)) return true;
  if (form.size() < 2) return false;
  if (form.starts_with(":-")) return looks_like_name(form.substr(2));
  if (form[0] == '/') {
    return !after_sed && std::ranges::count(form, '/') > 1 && has_only_letters_and(form, "/.-");
  }
  if (!is_any(form[0], "%#")) return false;
  const std::string_view affix = after_any(form, form.substr(0, 1));
  if (affix.empty() || !has_only_letters_and(affix, "/.-*")) return false;
  // Neither TeX's {#1} nor printf's {%s} and {%.2f}.
  return form[0] == '#' ? !is_digit(affix[0]) : after_any(after_width(affix), "lhz").size() > 1;
}

}  // namespace posse::formats
