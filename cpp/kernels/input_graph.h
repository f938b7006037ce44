// A list of inputs on its way through a channel, with the result of the backward pass.
//
// It is the trie of the inputs, except that the heaviest string below each branch leaves it at once
// for a *tail*: an unbranched path, shared by all the strings that end that way. A k-best list
// varies one string in many places, and so its variants meet again right after they differ.
// Each node has a subset of the transducer's states, and a *cell* is a node with one of them.
#pragma once

#include <memory>
#include <vector>

#include "base/strings.h"
#include "kernels/channel.h"

namespace stringbp {

class InputGraph {
 public:
  // Bounds on an arc's weight times `ratio`, over an edge and the later ones of its node.
  struct Reach {
    double top = 0, other = 0, silent = 0;
    double any_symbol = 0;  // Bounds the sum over those edges for any one symbol.
  };
  // An edge holds copies of what the search asks for most, to save it the way there.
  struct Edge {
    const Step* step;
    const ArcTable::Gist* gists;
    const double* child_bounds;
    int32_t child, top_symbol;
    double ratio;  // The edge's weight times the child's scale, over the parent's scale.
    Reach reach;
  };
  // Children have lower numbers than their parents.
  struct Node {
    const Subset* subset;
    // For each state, what can follow it, combined as Outputs says. At most 1, in units of the
    // node's scale.
    const double* bounds;
    uint32_t first_edge, end_edge;  // Heaviest first.
    double log_final;               // The weight of the input that ends here, in the same units.
  };

  // Throws NotFusable.
  InputGraph(const Channel& channel, const StringList& inputs, Outputs outputs);

  bool empty() const { return root_.node < 0; }
  int32_t root() const { return root_.node; }
  int32_t start_state() const { return route_.start_state; }
  double log_scale() const { return root_.log_scale; }
  const Node& node(int32_t id) const { return nodes_[id]; }
  const Edge* begin(const Node& node) const { return edges_.data() + node.first_edge; }
  const Edge* end(const Node& node) const { return edges_.data() + node.end_edge; }

  bool has_infinite_mass() const { return has_infinite_mass_; }
  // The log of the start cell's entry in `bounds`, unscaled.
  double LogBound() const;
  // The same for Outputs::kSum, but throws NotFusable rather than be inexact.
  double LogTotal() const;

 private:
  class Builder;

  // A node, and the scale that makes it stand for a node of the trie. Dead ends are node -1.
  struct Scaled {
    int32_t node = -1;
    double log_scale = kLogZero;
  };

  Channel::Route route_;
  std::vector<Node> nodes_;
  std::vector<Edge> edges_;
  std::vector<std::unique_ptr<double[]>> blocks_;  // They hold the bounds.
  Scaled root_;
  bool has_infinite_mass_ = false, is_unbounded_ = false;
  bool is_rounded_up_ = false;  // Whether a bound was raised to keep it from underflowing.
};

}  // namespace stringbp
