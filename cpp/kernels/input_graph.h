// A list of inputs on its way through a channel, with the result of the backward pass.
//
// It is the trie of the inputs, except that the heaviest string below each branch leaves it at once
// for a *tail*: an unbranched path, shared by all the strings that end that way. A k-best list
// varies one string in many places, and so its variants meet again right after they differ.
// Each node has a subset of the transducer's states, and a *cell* is a node with one of them.
#pragma once

#include <vector>

#include "base/pool.h"
#include "base/strings.h"
#include "kernels/channel.h"

namespace stringbp {

class InputGraph {
 public:
  // Bounds on an arc's weight times `ratio`, over an edge and the later ones of its node.
  struct Reach {
    double other = 0;
    double any_symbol = 0;  // Bounds the sum over those edges for any one symbol.
  };
  // An edge holds copies of what the search asks for most, to save it the way there.
  struct Edge {
    const Step* step;
    const ArcTable::Gist* gists;
    const ArcTable::Row* rows;
    const double* child_bounds;
    int32_t child, top_symbol;
    uint32_t next_in_bucket;
    double ratio;  // The edge's weight times the child's scale, over the parent's scale.
    Reach reach;
    double later_silent;  // The same for silent arcs, over the later edges only.
  };
  // Children have lower numbers than their parents.
  struct Node {
    const Subset* subset;
    // For each state, what can follow it, combined as Outputs says. At most 1, in units of the
    // node's scale.
    const double* bounds;
    uint32_t first_edge, end_edge;  // Heaviest first.
    double log_final;               // The weight of the input that ends here, in the same units.
    // Bounds the sum for any one symbol over all arcs but the first edge's top arcs.
    double lesser = 0;
    double later = 0;                            // The same over the later edges only.
    int32_t top_symbol = 0;                      // That of the first edge.
    uint32_t first_bucket = 0, bucket_mask = 0;  // Of a hash table of its edges, by top symbol.
  };
  static constexpr uint32_t kNoEdge = UINT32_MAX;

  // Throws NotFusable.
  InputGraph(const Channel& channel, const StringList& inputs, Outputs outputs);

  // The log of each input's sum over all outputs, leaving out its own weight. Inputs that end alike
  // share that work. Throws NotFusable rather than be inexact, or if any sum might be infinite.
  static std::vector<double> LogTotalOfEach(const Channel& channel, const StringList& inputs);

  bool empty() const { return root_.node < 0; }
  int32_t root() const { return root_.node; }
  int32_t start_state() const { return route_.start_state; }
  double log_scale() const { return root_.log_scale; }
  const Node& node(int32_t id) const { return nodes_[id]; }
  const Edge* begin(const Node& node) const { return edges_.data() + node.first_edge; }
  const Edge* end(const Node& node) const { return edges_.data() + node.end_edge; }

  // Visits the node's edges after the first that have this top symbol. It must have several.
  template <class Visit>
  void ForLaterTopSymbol(const Node& node, int32_t symbol, Visit visit) const {
    uint32_t place = buckets_[node.first_bucket + (symbol & node.bucket_mask)];
    for (; place != kNoEdge; place = edges_[place].next_in_bucket) {
      if (edges_[place].top_symbol == symbol) visit(edges_[place]);
    }
  }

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

  InputGraph() = default;

  Channel::Route route_;
  std::vector<Node> nodes_;
  std::vector<Edge> edges_;
  Pool<double> bounds_;
  std::vector<uint32_t> buckets_;
  Scaled root_;
  bool has_infinite_mass_ = false, is_unbounded_ = false;
  bool is_rounded_up_ = false;  // Whether a bound was raised to keep it from underflowing.
};

}  // namespace stringbp
