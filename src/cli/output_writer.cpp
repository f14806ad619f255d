#include "cli/output_writer.hpp"

#include <unistd.h>

#include <algorithm>

namespace posse::cli {
namespace {

// No pipe holds more than this. Once as much again has been copied in behind spliced pages, they
// have been read, and may expire.
constexpr std::uint64_t kPipeCapacityBytes = 1 << 20;

}  // namespace

OutputWriter::OutputWriter(std::string spool, bool tag, const client::Interrupt* interrupt)
    : spool_(std::move(spool)),
      tag_(tag),
      out_(STDOUT_FILENO, interrupt),
      err_(STDERR_FILENO, interrupt) {}

void OutputWriter::write(const core::Result& result, std::span<const std::string_view> inputs,
                         bool fresh) {
  if (tag_) {
    prefix_.clear();
    for (const std::string_view input : inputs) prefix_.append(input).push_back(' ');
    if (!prefix_.empty()) prefix_.back() = '\t';
  }
  copy(result.out, out_, err_, fresh);
  copy(result.err, err_, out_, fresh);
}

void OutputWriter::copy(const core::Output& output, Stream& to, Stream& other, bool fresh) {
  // The two may be one file or terminal.
  if (!output.extents.empty()) other.flush();
  std::uint64_t left = output.size();
  char last = '\n';
  for (const core::Extent& extent : output.extents) {
    left -= extent.length;
    if (fresh && !tag_ && left >= kPipeCapacityBytes &&
        to.splice(spool_.readable(extent.segment), extent.offset, extent.length)) {
      continue;
    }
    for (std::string_view bytes = spool_.read(extent); !bytes.empty();) {
      const auto ends_line = [](char byte) { return byte == '\n' || byte == '\r'; };
      const std::size_t size =
          tag_ ? std::find_if(bytes.begin(), bytes.end() - 1, ends_line) - bytes.begin() + 1
               : bytes.size();
      // A progress bar that returns to the start of its line keeps its tag.
      if (tag_ && (last == '\n' || (last == '\r' && bytes[0] != '\n'))) to.write(prefix_);
      to.write(bytes.substr(0, size));
      last = bytes[size - 1];
      bytes.remove_prefix(size);
    }
  }
}

void OutputWriter::flush() {
  out_.flush();
  err_.flush();
}

}  // namespace posse::cli
