#include "formats/shell_flow.hpp"

#include <algorithm>

#include "formats/shell_names.hpp"

namespace posse::formats::shell {
namespace {

// A command of the greatest length stays below this, unless it is made to grow quadratically.
constexpr std::size_t kMaxEdges = 2'000'000;

}  // namespace

Flow::Node Flow::add() {
  edges_.emplace_back();
  return static_cast<Node>(edges_.size() - 1);
}

Flow::Node Flow::input(std::uint32_t place) {
  const Node node = add();
  inputs_[node] = place;
  return node;
}

Flow::Node Flow::variable(const std::string& name) {
  const auto [found, added] = variables_.try_emplace(name);
  if (added) found->second = add();
  return found->second;
}

void Flow::forbid(Node node, const std::string& reason) { forbidden_[reason].push_back(node); }

void Flow::link(Node to, Edge edge) {
  if (++edge_count_ > kMaxEdges) throw too_long();
  edges_[to].push_back(edge);
}

std::vector<Flow::Node> Flow::trace(std::vector<Node> start, std::vector<bool>& seen,
                                    bool with_mentions) const {
  std::vector<Node> found;
  while (!start.empty()) {
    const Node node = start.back();
    start.pop_back();
    if (seen[node]) continue;
    seen[node] = true;
    found.push_back(node);
    for (const Edge& edge : edges_[node]) {
      if (with_mentions || edge.passing != Passing::Mentioned) start.push_back(edge.from);
    }
  }
  return found;
}

bool Flow::holds_input(const std::vector<Node>& nodes) const {
  return std::ranges::any_of(nodes, [&](Node node) { return inputs_.contains(node); });
}

std::vector<std::uint32_t> Flow::check() const {
  std::vector<bool> free_of_inputs(edges_.size());
  for (const auto& [reason, nodes] : forbidden_) {
    if (holds_input(trace(nodes, free_of_inputs, true))) throw refused(reason);
  }

  std::vector<std::uint32_t> integers;
  std::vector<bool> seen(edges_.size());
  for (const Node node : trace(evaluated_, seen)) {
    if (inputs_.contains(node)) integers.push_back(inputs_.at(node));
    for (const Edge& edge : edges_[node]) {
      if (edge.passing == Passing::Altered && holds_input(trace({edge.from}, free_of_inputs))) {
        throw refused(
            "shell arithmetic can run text as code, and here it gets a part of an input, which "
            "cannot be checked beforehand; use a placeholder that is the whole number, such as "
            "{/.}, or calculate with expr");
      }
    }
  }
  return integers;
}

}  // namespace posse::formats::shell
