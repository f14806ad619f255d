#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace posse::formats::shell {

/// Where the text of an input can get to: a graph of words, variables and pipes.
///
/// Quoting alone is not enough, since `n={}; echo $((n))` runs a `$(...)` in the input. The graph
/// ignores the order of commands, so loops and functions need no care, at the price of refusing a
/// script that reuses a variable for a harmless value.
class Flow {
 public:
  using Node = std::uint32_t;

  Node add();
  /// The input at `place` in the `Source`.
  Node input(std::uint32_t place);
  Node variable(const std::string& name);

  /// `to` may hold all that `from` holds.
  void copy(Node to, Node from) { link(to, {from, Passing::Whole}); }
  /// `to` may hold some of what `from` holds, or an altered form.
  void derive(Node to, Node from) { link(to, {from, Passing::Altered}); }
  /// `to` is a report that may name `from` among sizes and counts. Arithmetic on it is taken to be
  /// on those, as in `$(du {} | cut -f1)`.
  void mention(Node to, Node from) { link(to, {from, Passing::Mentioned}); }

  /// A shell evaluates `node` as arithmetic.
  void evaluate(Node node) { evaluated_.push_back(node); }
  /// No input may reach `node`; `reason` says why, and what to write instead.
  void forbid(Node node, const std::string& reason);

  /// The places of the inputs that must be integers. Throws if an input reaches a forbidden node,
  /// or reaches arithmetic in a form that cannot be checked beforehand.
  [[nodiscard]] std::vector<std::uint32_t> check() const;

 private:
  enum class Passing : std::uint8_t { Whole, Altered, Mentioned };
  struct Edge {
    Node from;
    Passing passing;
  };

  void link(Node to, Edge edge);
  /// Marks all that reaches `start`, and returns the nodes that were not marked before.
  std::vector<Node> trace(std::vector<Node> start, std::vector<bool>& seen,
                          bool with_mentions = false) const;
  [[nodiscard]] bool holds_input(const std::vector<Node>& nodes) const;

  std::vector<std::vector<Edge>> edges_;  ///< By the node that they lead to.
  std::size_t edge_count_ = 0;
  std::map<Node, std::uint32_t> inputs_;
  std::map<std::string, Node> variables_;
  std::vector<Node> evaluated_;
  std::map<std::string, std::vector<Node>> forbidden_;
};

}  // namespace posse::formats::shell
