#include "formats/inputs/csv_reader.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <new>

#include "base/error.hpp"
#include "formats/inputs/row_source.hpp"

namespace posse::formats {
namespace {

// Blank lines are reported too, so that the line on which the next row starts is known.
constexpr unsigned char kStrict = CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL;
constexpr std::size_t kGrowthBytes = 4096;
constexpr std::size_t kMaxRowBytes = 1 << 20;
// As wide as a spreadsheet can be.
constexpr std::size_t kMaxCells = 16384;

int is_space(unsigned char c) { return c == ' ' ? 1 : 0; }
int is_never_space(unsigned char /*c*/) { return 0; }

}  // namespace

CsvReader::CsvReader(std::string name, CsvDialect dialect, std::uint64_t first_line)
    : name_(std::move(name)),
      parser_(std::make_unique<csv_parser>()),
      line_(first_line),
      row_line_(first_line),
      cell_line_(first_line) {
  csv_init(parser_.get(), kStrict);
  csv_set_delim(parser_.get(), dialect.separator);
  csv_set_space_func(parser_.get(), dialect.trim_spaces ? is_space : is_never_space);
  csv_set_blk_size(parser_.get(), kGrowthBytes);
}

CsvReader::~CsvReader() { csv_free(parser_.get()); }

bool CsvReader::read(std::string_view& text) {
  while (!text.empty()) {
    drop_finished_row();
    const auto* const stop =
        std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r' || c == '\0'; });
    const std::string_view piece = text.substr(0, stop - text.begin() + 1);
    text.remove_prefix(piece.size());
    const char last = piece.back();
    if (last == '\0') {
      fail(line_, "a NUL byte means that this is binary, not text; save it as CSV in UTF-8");
    }

    parse(piece);
    check_limits();
    if (last == '\r' || (last == '\n' && !(after_cr_ && piece.size() == 1))) ++line_;
    after_cr_ = last == '\r';
    if (row_ended_ && has_row()) return true;
  }
  return false;
}

bool CsvReader::finish() {
  drop_finished_row();
  if (csv_fini(parser_.get(), on_cell, on_row, this) != 0) {
    fail(cell_line_, "a quote opens a cell and is never closed; add the closing quote");
  }
  check_limits();
  return has_row();
}

void CsvReader::on_cell(void* bytes, std::size_t size, void* self) {
  CsvReader& reader = *static_cast<CsvReader*>(self);
  if (size > 0) reader.cells_.append(static_cast<const char*>(bytes), size);
  reader.cell_ends_.push_back(reader.cells_.size());
  reader.longest_cell_ = std::max(reader.longest_cell_, size);
  reader.cell_line_ = reader.line_;
}

void CsvReader::on_row(int /*ending*/, void* self) {
  static_cast<CsvReader*>(self)->row_ended_ = true;
}

void CsvReader::drop_finished_row() {
  if (!row_ended_) return;
  row_ended_ = false;
  cells_.clear();
  cell_ends_.clear();
  row_line_ = cell_line_ = line_;
}

// Strict parsing is what catches a missing quote before it swallows rows. It also objects to a
// quote in the middle of an unquoted cell, as in 5" or {"a":1}, which is harmless and let through.
void CsvReader::parse(std::string_view piece) {
  csv_parser* const parser = parser_.get();
  while (true) {
    piece.remove_prefix(csv_parse(parser, piece.data(), piece.size(), on_cell, on_row, this));
    if (piece.empty()) return;
    if (csv_error(parser) != CSV_EPARSE) throw std::bad_alloc();
    if (parser->quoted != 0) {
      fail(cell_line_,
           "a quoted cell is not closed, or has text after its closing quote; close it, and write "
           "a quote inside it as \"\"");
    }
    csv_set_opts(parser, 0);
    piece.remove_prefix(csv_parse(parser, piece.data(), 1, on_cell, on_row, this));
    csv_set_opts(parser, kStrict);
  }
}

void CsvReader::check_limits() const {
  // libcsv's buffer holds the unfinished cell, and is at most one step larger than it.
  if (longest_cell_ > kMaxValueBytes ||
      csv_get_buffer_size(parser_.get()) > kMaxValueBytes + 2 * kGrowthBytes) {
    fail(row_line_, fmt::format("a cell is longer than the {} bytes that one argument can hold; "
                                "look for an unclosed quote, or put the name of a file there",
                                kMaxValueBytes));
  }
  if (cells_.size() > kMaxRowBytes || cell_ends_.size() > kMaxCells) {
    fail(row_line_, fmt::format("a row can hold at most 1 MiB and {} cells; remove the columns "
                                "that tasks do not need",
                                kMaxCells));
  }
}

bool CsvReader::has_row() const { return !is_blank(cells_); }

void CsvReader::fail(std::uint64_t line, std::string_view problem) const {
  throw bad_input(fmt::format("{}, line {}: {}", name_, line, problem));
}

}  // namespace posse::formats
