#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/stream.hpp"
#include "spool/spool.hpp"

namespace posse::cli {

/// Copies stored output to standard output and error: each task whole, in the order given.
class OutputWriter {
 public:
  OutputWriter(std::string spool, bool tag, const client::Interrupt* interrupt);

  /// `fresh` output was written moments ago by this run, so most of it need not be checked.
  /// Throws `Error` (damaged) at the first extent that is not what the task wrote.
  void write(const core::Result& result, std::span<const std::string_view> inputs, bool fresh);
  void flush();

  [[nodiscard]] Stream& out() { return out_; }
  [[nodiscard]] Stream& err() { return err_; }

 private:
  void copy(const core::Output& output, Stream& to, Stream& other, bool fresh);

  spool::Spool spool_;
  bool tag_;
  std::string prefix_;
  Stream out_;
  Stream err_;
};

}  // namespace posse::cli
