#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/basics.hpp"
#include "formats/input_reader.hpp"

namespace posse::cli {

/// The options that `run` sets and `retry` may change.
struct Tuning {
  std::optional<std::uint32_t> slots;
  std::optional<std::uint32_t> retries;
  std::optional<std::uint64_t> max_fails;
  std::optional<core::Duration> timeout;
  std::optional<std::uint64_t> memory_bytes;
  bool no_rerun = false;
  bool keep_order = false;
  bool tag = false;

  bool operator==(const Tuning&) const = default;
};

/// The command line. Each verb looks at its own part.
struct Arguments {
  std::string verb;
  std::string dir;
  bool json = false;
  /// Each is JOB or JOB.TASK, where JOB is a number or "last".
  std::vector<std::string> targets;

  // run and retry
  Tuning tuning;
  bool force = false;
  bool quiet = false;

  // run
  std::vector<std::string> typed;  ///< All that came after the verb.
  std::vector<std::string> command;
  std::vector<formats::Source> sources;
  bool null_separated = false;
  bool dry_run = false;
  bool resume = false;
  std::vector<std::string> environment;
  std::string shell = "bash";
  std::string spool;

  // reports
  bool csv = false;
  std::string state;
  std::optional<std::uint32_t> attempt;
};

/// Returns nothing after printing the help or the version. Throws `Error` (bad input).
std::optional<Arguments> parse_arguments(std::vector<std::string> words);

}  // namespace posse::cli
