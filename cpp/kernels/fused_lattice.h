// The outputs of a transducer for a list of inputs, without building their composition.
//
// A cell is a node of the inputs' trie with a state of that node's subset. One backward pass of
// small matrix products gives every cell its bound; the search then touches only the few cells that
// matter. Weights are plain probabilities, scaled for each node and each frontier.
#pragma once

#include <memory>
#include <vector>

#include "kernels/channel.h"
#include "kernels/lattice.h"

namespace stringbp {

// Any method may throw NotFusable.
class FusedLattice final : public Lattice {
 public:
  FusedLattice(const Channel& channel, const StringList& inputs);

  bool has_infinite_mass() const { return has_infinite_mass_; }
  // The log of the sum over all outputs, for a channel of Outputs::kSum.
  double LogTotal() const;

  const SymbolIndex& symbols() const override { return channel_.output_symbols(); }
  double LogBound() const override;
  Frontier Start(Cut cut, Arena& arena) override;
  Frontier Advance(const Frontier& from, int32_t symbol, Cut cut, Arena& arena) override;
  double LogFinal(const Frontier& frontier) const override;
  double Extend(const Frontier& frontier, int32_t prefix, double log_threshold,
                std::vector<Extension>& extensions) override;

 private:
  class Spreader;

  struct Node {
    const Subset* subset = nullptr;
    const ArcTable* arcs =
        nullptr;                  // From the parent's subset; null if no path leads through here.
    double* bounds = nullptr;     // For each state, at most 1, in units of the node's scale.
    double ratio = 0;             // The node's scale over its parent's.
    double log_final = kLogZero;  // The weight of the input that ends here, in the node's units.
    int32_t first_child = 0, end_child = 0;
  };

  void AllocateBounds(const Trie& trie);
  double ComputeBounds(int32_t place, double log_input, const std::vector<double>& log_scales);
  void FollowInsertions(const Subset& subset, double* bounds);

  const Channel& channel_;
  Channel::Route route_;
  std::vector<Node> nodes_;
  std::unique_ptr<double[]> bounds_;
  double log_scale_;  // Of the root.
  bool has_infinite_mass_ = false, is_unbounded_ = false;
  bool is_rounded_up_ = false;  // Whether a bound was raised to keep it from underflowing.

  // Scratch space.
  std::vector<double> sums_;  // One for each state of the largest subset; zero between uses.
  std::vector<int32_t> touched_;
  std::vector<Entry> arrivals_;
  Tally tally_;
};

}  // namespace stringbp
