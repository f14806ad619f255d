#pragma once

#include <initializer_list>
#include <memory>

#include "core/messages.hpp"

namespace posse {

inline constexpr core::JobId kJob{7};

inline core::SharedSpec sample_spec(core::Limits limits = {}, core::Needs needs = {}) {
  core::JobSpec spec{.owner = "me", .folder = "/", .needs = needs, .limits = limits};
  spec.command.arguments = {{{.text = "true"}}};
  return std::make_shared<const core::JobSpec>(spec);
}

inline core::Inputs numbers(std::uint64_t count, std::int64_t start = 1, std::int64_t step = 1) {
  return {count, 1, {}, start, step};
}

inline core::Inputs listed(std::initializer_list<std::string_view> values) {
  core::Inputs inputs{.columns = 1};
  for (const std::string_view value : values) inputs.append({&value, 1});
  return inputs;
}

}  // namespace posse
