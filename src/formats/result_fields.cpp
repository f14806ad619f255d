#include "formats/result_fields.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <nlohmann/json.hpp>
#include <unordered_map>
#include <utility>

namespace posse::formats {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kMaxDepth = 64;
// Flattening repeats a key for each member under it, so names could far outgrow the output.
constexpr std::size_t kMaxNameBytes = 1024;
constexpr std::string_view kBlank = " \t\r\n";

// Turns the parser's events into fields. Inside an array, it writes them out as JSON again.
class Flattener {
 public:
  bool null() { return value("null", ""); }
  bool boolean(bool truth) { return literal(truth ? "true" : "false"); }
  // Only a number with a minus sign is reported as signed.
  bool number_integer(std::int64_t number) {
    return literal(number == 0 ? "-0" : std::to_string(number));
  }
  bool number_unsigned(std::uint64_t number) { return literal(std::to_string(number)); }
  bool number_float(double /*rounded*/, const std::string& spelling) { return literal(spelling); }
  bool string(std::string& text) {
    std::string json = json_string(text);
    return value(std::move(json), std::move(text));
  }
  static bool binary(Json::binary_t& /*bytes*/) { return false; }
  static bool parse_error(std::size_t /*offset*/, const std::string& /*token*/,
                          const Json::exception& /*error*/) {
    return false;
  }

  bool start_object(std::size_t /*members*/) {
    if (array_depth_ > 0) return open('{');
    if (!prefixes_.empty()) name_ += '.';
    prefixes_.push_back(name_.size());
    just_opened_ = true;
    return prefixes_.size() <= kMaxDepth;
  }
  bool key(std::string& key) {
    if (array_depth_ > 0) {
      separate();
      array_.append(json_string(key)) += ':';
      return true;
    }
    just_opened_ = false;
    name_.replace(prefixes_.back(), std::string::npos, key);
    return name_.size() <= kMaxNameBytes;
  }
  bool end_object() {
    if (array_depth_ > 0) return close('}');
    prefixes_.pop_back();
    if (!std::exchange(just_opened_, false) || prefixes_.empty()) return true;
    // An empty object has no member to stand for it.
    name_.pop_back();
    return literal("{}");
  }
  bool start_array(std::size_t /*elements*/) { return open('['); }
  bool end_array() { return close(']'); }

  std::vector<Field> take_fields() { return std::move(fields_); }

 private:
  bool literal(const std::string& spelling) { return value(spelling, spelling); }

  bool value(std::string json, std::string text) {
    if (array_depth_ > 0) {
      separate();
      array_ += json;
      return true;
    }
    const auto [place, is_new] = places_.try_emplace(name_, fields_.size());
    if (is_new) fields_.emplace_back();
    fields_[place->second] = {name_, std::move(json), std::move(text)};
    return true;
  }

  void separate() {
    if (array_.empty() || array_.back() == '[' || array_.back() == '{') return;
    if (array_.back() != ':') array_ += ',';
  }
  bool open(char bracket) {
    separate();
    array_ += bracket;
    return prefixes_.size() + ++array_depth_ <= kMaxDepth;
  }
  bool close(char bracket) {
    array_ += bracket;
    return --array_depth_ > 0 || literal(std::exchange(array_, {}));
  }

  std::vector<Field> fields_;
  std::unordered_map<std::string, std::size_t> places_;
  std::string name_;
  // For each open object outside arrays, how much of `name_` its members share.
  std::vector<std::size_t> prefixes_;
  bool just_opened_ = false;
  std::string array_;
  std::size_t array_depth_ = 0;
};

// Python writes these three words bare, which no JSON parser takes.
std::string quote_non_finite(std::string_view text) {
  constexpr std::array<std::string_view, 3> kWords = {"NaN", "Infinity", "-Infinity"};
  std::string quoted;
  bool in_string = false;
  while (!text.empty()) {
    const auto* const word =
        std::ranges::find_if(kWords, [&](auto w) { return !in_string && text.starts_with(w); });
    if (word != kWords.end()) {
      quoted.append(1, '"').append(*word) += '"';
      text.remove_prefix(word->size());
      continue;
    }
    const std::string_view piece = text.substr(0, in_string && text[0] == '\\' ? 2 : 1);
    if (piece == "\"") in_string = !in_string;
    quoted += piece;
    text.remove_prefix(piece.size());
  }
  return quoted;
}

std::optional<std::vector<Field>> parse_object(std::string_view text) {
  text.remove_prefix(text.find_first_not_of(kBlank));
  // The parser would take a NUL for the end of the text.
  if (!text.starts_with('{') || text.find('\0') != std::string_view::npos) return std::nullopt;
  std::string quoted;
  if (text.find("NaN") != std::string_view::npos ||
      text.find("Infinity") != std::string_view::npos) {
    quoted = quote_non_finite(text);
    text = quoted;
  }
  Flattener flattener;
  if (!Json::sax_parse(text, &flattener)) return std::nullopt;
  return flattener.take_fields();
}

}  // namespace

std::optional<std::vector<Field>> result_fields(std::string_view output) {
  output = output.substr(0, output.find_last_not_of(kBlank) + 1);
  if (!output.ends_with('}')) return std::nullopt;
  if (auto fields = parse_object(output)) return fields;
  // A CR counts, because a progress bar leaves one before whatever is printed next.
  const std::size_t last_break = output.find_last_of("\r\n");
  if (last_break == std::string_view::npos) return std::nullopt;
  return parse_object(output.substr(last_break + 1));
}

std::string json_string(std::string_view bytes) {
  const bool plain = std::ranges::all_of(
      bytes, [](unsigned char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
  if (!plain) return Json(bytes).dump(-1, ' ', false, Json::error_handler_t::replace);
  std::string quoted(bytes.size() + 2, '"');
  bytes.copy(&quoted[1], bytes.size());
  return quoted;
}

}  // namespace posse::formats
