// Sums over all the paths of a lattice.
#pragma once

#include <vector>

#include "base/random.h"
#include "tagging/model.h"

namespace stringbp::tagging {

// Draws a number below `count` in proportion to weight(number). The weights sum to about `total`.
template <class Weight>
size_t Draw(Random& random, size_t count, double total, Weight weight) {
  if (count == 1) return 0;
  double rest = random.Uniform() * total;
  size_t drawn = 0;
  for (size_t number = 0; number < count && rest >= 0; ++number) {
    const double own = weight(number);
    if (own > 0) drawn = number;
    rest -= own;
  }
  return drawn;
}

// Works in probabilities that are scaled to sum to 1 at each position, so no length underflows.
// With n tokens, S states, C classes and segments of up to D tokens, it costs n S (C + D).
class ForwardBackward {
 public:
  explicit ForwardBackward(const Transitions& transitions) : transitions_(transitions) {}

  // Returns log Z. It is not finite if the scores rule out every path, or overflow.
  double Forward(const Lattice& lattice);

  // After Forward, draws a path by its probability. Its segments come last first.
  void Sample(const Lattice& lattice, Random& random, std::vector<Segment>& path) const;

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
