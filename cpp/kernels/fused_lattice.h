// The outputs of a transducer for a list of inputs, without building their composition.
//
// The backward pass of the input graph gives every cell a bound; the search then touches only the
// few cells that matter. Weights are plain probabilities, scaled for each node and each frontier.
#pragma once

#include <vector>

#include "base/numbering.h"
#include "kernels/input_graph.h"
#include "kernels/lattice.h"

namespace stringbp {

// Any method may throw NotFusable.
class FusedLattice final : public Lattice {
 public:
  FusedLattice(const Channel& channel, const StringList& inputs)
      : symbols_(channel.output_symbols()),
        graph_(channel, inputs, Outputs::kBest),
        tally_(symbols_.size()) {}

  bool has_infinite_mass() const { return graph_.has_infinite_mass(); }

  int32_t Find(Symbol label) const override { return symbols_.Find(label); }
  Symbol Label(int32_t symbol) const override { return symbols_.symbol(symbol); }
  double LogBound() const override { return graph_.LogBound(); }
  Frontier Start(Cut cut, Arena& arena) override;
  Frontier Advance(const Frontier& from, int32_t symbol, Cut cut, Arena& arena) override;
  double LogFinal(const Frontier& frontier) const override;
  double Extend(const Frontier& frontier, int32_t prefix, double log_threshold,
                std::vector<Extension>& extensions) override;

 private:
  class Spreader;

  // A row of arcs in which to find the symbol, and the node that they lead to.
  struct Lookup {
    const ArcTable::Row* row;
    const double* bounds;
    double weight;
    int32_t node;
  };
  // Weight on its way to a cell.
  struct Arrival {
    Entry entry;
    const double* bound;
  };

  // Frontiers seldom change their scale, so the same few powers are asked for again and again.
  class RecentExp {
   public:
    double operator()(double log_value) {
      if (log_value != log_value_) log_value_ = log_value, value_ = std::exp(log_value);
      return value_;
    }

   private:
    double log_value_ = 0, value_ = 1;
  };

  const SymbolIndex& symbols_;
  InputGraph graph_;

  // Scratch space.
  std::vector<Lookup> lookups_;
  std::vector<Arrival> arrivals_;
  Arena entries_;                   // Of the frontier being built.
  Numbering places_;                // Of its cells, by the addresses of their bounds.
  std::vector<uint64_t> deleting_;  // A heap of the nodes and places of entries that may delete.
  Tally tally_;
  RecentExp floor_exp_, threshold_exp_;
};

}  // namespace stringbp
