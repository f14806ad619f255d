#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/basics.hpp"
#include "core/command.hpp"

namespace posse::core {

/// What one task asks of a node. Jobs with equal needs are one class, and match the same nodes.
struct Needs {
  std::uint32_t cpus = 1;
  std::uint64_t memory_bytes = 0;  ///< Also the task's limit; 0 is none.

  bool operator==(const Needs&) const = default;
};

/// When to give up on a task or a job. Zero is no limit, except for `retries`.
struct Limits {
  std::uint32_t retries = 0;
  Duration timeout{};
  std::uint64_t max_fails = 0;
  bool no_rerun = false;  ///< Fail a task whose fate is unknown.

  bool operator==(const Limits&) const = default;
};

/// The contents of a program or script when the job was submitted.
struct Fingerprint {
  std::string path;
  std::uint64_t hash = 0;

  bool operator==(const Fingerprint&) const = default;
};

/// What a front end keeps with a job in order to find, show and rerun it. Scheduling ignores it.
struct Origin {
  std::vector<std::string> words;    ///< The command as typed.
  std::vector<std::string> columns;  ///< A name per input column, possibly empty.
  std::vector<Fingerprint> fingerprints;
  std::uint32_t slots = 0;  ///< As asked for; 0 is the machine's own number.
  bool keep_order = false;
  bool tag = false;
  std::string shell;  ///< For a command of one word.

  bool operator==(const Origin&) const = default;
};

/// The one job description. Inputs are kept apart from it, because they may arrive for ever.
struct JobSpec {
  std::string owner;
  std::string folder;
  std::vector<std::string> environment;  ///< NAME=VALUE. Secret: never log or report these.
  Command command;
  Needs needs;
  Limits limits;
  std::string spool;  ///< The folder that holds the job's output.
  Origin origin;

  bool operator==(const JobSpec&) const = default;
};

using SharedSpec = std::shared_ptr<const JobSpec>;

/// What a node offers, and to whom.
struct Ad {
  std::string name;
  std::string owner;
  std::uint32_t cpus = 0;
  std::uint64_t memory_bytes = 0;

  bool operator==(const Ad&) const = default;
};

/// How many of a job's tasks a node can run at once; 0 if it is not eligible.
[[nodiscard]] inline std::uint64_t capacity(const JobSpec& job, const Ad& node) {
  if (job.owner != node.owner || job.needs.cpus == 0) return 0;
  const std::uint64_t by_cpus = node.cpus / job.needs.cpus;
  if (job.needs.memory_bytes == 0) return by_cpus;
  return std::min(by_cpus, node.memory_bytes / job.needs.memory_bytes);
}

/// Why a job ends before all its tasks have run. Stored, so never renumber.
enum class Stop : std::uint8_t { None, MaxFails, Interrupted, Cancelled };

}  // namespace posse::core
