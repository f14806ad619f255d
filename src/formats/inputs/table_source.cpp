#include "formats/inputs/table_source.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "formats/inputs/csv_reader.hpp"
#include "formats/inputs/input_text.hpp"
#include "formats/inputs/table_layout.hpp"

namespace posse::formats {
namespace {

constexpr std::size_t kEnoughStartBytes = 64 << 10;
constexpr std::size_t kMaxStartBytes = 4 << 20;

bool has_decimal_comma(std::string_view cell) {
  const std::size_t comma = cell.find(',');
  return comma != std::string_view::npos && comma == cell.rfind(',') && comma > 0 &&
         comma + 1 < cell.size() && cell.find_first_not_of("0123456789,.-") == std::string::npos;
}

bool says_total(std::string_view cell) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"total", "totals", "grand total"}, [&](auto word) {
        return cell.size() == word.size() &&
               ::strncasecmp(cell.data(), word.data(), word.size()) == 0;
      });
}

class TableSource final : public RowSource {
 public:
  TableSource(InputBytes bytes, Notice notice)
      : text_(std::move(bytes), false), notice_(std::move(notice)) {
    if (!read_layout()) return;
    for (const std::string& message : layout_.notices) notice_(message);
    rest_ = std::string_view(start_).substr(layout_.body_offset);
    reader_.emplace(text_.name(), layout_.dialect, layout_.body_line);
  }

  [[nodiscard]] std::vector<std::string> columns() const override { return layout_.names; }

  Pull next(bool wait, std::span<std::string_view> row) override {
    if (!reader_) return Pull::Later;
    while (!reader_->read(rest_)) {
      const Pull pull = refill(wait);
      if (pull == Pull::Ready) continue;
      if (pull == Pull::Later || !reader_->finish()) return pull;
      break;
    }
    const std::size_t count = reader_->cell_count();
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = i < count ? reader_->cell(i) : "";
    if (!checked_) check_row(row);
    return Pull::Ready;
  }

  void rewind() override {
    text_.rewind();
    skip_bytes_ = layout_.body_offset;
    reader_.emplace(text_.name(), layout_.dialect, layout_.body_line);
    checked_ = true;
  }

 private:
  // Looks at as much as is there, but waits only while the layout is unknown.
  bool read_layout() {
    std::size_t enough = kEnoughStartBytes;
    for (bool wait = true;;) {
      std::string_view chunk;
      const Pull pull = text_.read(wait, chunk);
      if (pull == Pull::Later && wait) return false;
      if (pull == Pull::Ready) start_ += chunk;
      wait = false;
      if (pull == Pull::Ready && start_.size() < enough) continue;

      if (auto layout = find_layout(text_.name(), start_, pull == Pull::End)) {
        layout_ = std::move(*layout);
        return true;
      }
      if (start_.size() > kMaxStartBytes) {
        throw bad_input(text_.name() + " has no header and row in its first 4 MiB; remove what " +
                        "stands above the table");
      }
      // Each look starts from the top, so they are spaced ever wider.
      enough = std::max(enough, start_.size() * 2);
      wait = pull == Pull::Later;
    }
  }

  Pull refill(bool wait) {
    std::string_view chunk;
    const Pull pull = text_.read(wait, chunk);
    if (pull != Pull::Ready) return pull;
    const std::size_t skipped = std::min(skip_bytes_, chunk.size());
    skip_bytes_ -= skipped;
    rest_ = chunk.substr(skipped);
    return pull;
  }

  void check_row(std::span<const std::string_view> row) {
    const std::size_t count = reader_->cell_count();
    // The first column may lack a name: that is how data frames write their row names.
    for (std::size_t i = 1; i < count; ++i) {
      const bool named = i < row.size() && !layout_.names[i].empty();
      if (!named && !is_blank(reader_->cell(i))) refuse_unnamed(i);
    }

    if (count < row.size() && layout_.omits_row_names) {
      throw bad_input(here(fmt::format(
          "{} cells, where the rows above have {}; name every column in the header on line {}",
          count, row.size(), layout_.header_line)));
    }
    if (count < row.size() && !std::exchange(told_short_, true)) {
      notice_(here(fmt::format("only {} of the header's {} cells; the missing ones are empty",
                               count, row.size())));
    }
    if (!told_total_ && row.size() > 1 && says_total(row[0])) {
      told_total_ = true;
      notice_(here("this looks like a row of totals, and gets a task like any other"));
    }
    if (!told_comma_ && layout_.dialect.separator == ';') {
      const auto number = std::ranges::find_if(row, has_decimal_comma);
      if (number == row.end()) return;
      told_comma_ = true;
      notice_(here(fmt::format(
          "'{}' keeps its decimal comma; save the table with points if tasks need them", *number)));
    }
  }

  [[noreturn]] void refuse_unnamed(std::size_t column) const {
    const std::string problem =
        column < layout_.names.size()
            ? fmt::format("column {} has a value but no name in the header on line {}; name it",
                          column + 1, layout_.header_line)
            : fmt::format(
                  "{} cells, but the header on line {} names only {}; name every column "
                  "and quote cells that hold the separator",
                  reader_->cell_count(), layout_.header_line, layout_.names.size());
    throw bad_input(here(fmt::format("{}, or, if line {} is a title or note, start it with '# '",
                                     problem, layout_.header_line)));
  }

  [[nodiscard]] std::string here(std::string_view message) const {
    return fmt::format("{}, line {}: {}", text_.name(), reader_->row_line(), message);
  }

  InputText text_;
  Notice notice_;
  /// The text that the layout was found in, whose rows the first pass begins with.
  std::string start_;
  TableLayout layout_;
  std::optional<CsvReader> reader_;
  std::string_view rest_;
  std::size_t skip_bytes_ = 0;
  bool checked_ = false;
  bool told_short_ = false;
  bool told_total_ = false;
  bool told_comma_ = false;
};

}  // namespace

std::unique_ptr<RowSource> table_source(InputBytes bytes, Notice notice) {
  return std::make_unique<TableSource>(std::move(bytes), std::move(notice));
}

}  // namespace posse::formats
