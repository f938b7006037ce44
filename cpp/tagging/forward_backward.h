// Sums over all the paths of a lattice.
#pragma once

#include <vector>

#include "tagging/model.h"

namespace stringbp::tagging {

// Works in probabilities that are scaled to sum to 1 at each position, so no length underflows.
// With n tokens, S states, C classes and segments of up to D tokens, it costs n S (C + D).
class ForwardBackward {
 public:
  explicit ForwardBackward(const Transitions& transitions) : transitions_(transitions) {}

  // Returns log Z. It is not finite if the scores rule out every path, or overflow.
  double Forward(const Lattice& lattice);

  // After Forward, returns the probability of each span and state.
  Rows& Backward(const Lattice& lattice);

  // After Backward, adds what Transitions::AddCounts takes.
  void AddArcSums(const Lattice& lattice, Rows& sums) const;

 private:
  const Transitions& transitions_;
  // Row t is about the boundary after t tokens: the paths up to a segment that ends there, the same
  // with the arc into the next segment, the paths from there on, and the same without that arc.
  Rows ended_, entered_, remaining_, leaving_;
  Rows spans_;  // Scaled potentials, until Backward makes them posteriors.
  std::vector<double> log_gains_, scales_;  // How the total grew at t; what scaled ended_[t] to 1.
};

}  // namespace stringbp::tagging
