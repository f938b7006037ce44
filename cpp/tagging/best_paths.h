// The heaviest paths of a lattice.
#pragma once

#include <vector>

#include "tagging/model.h"

namespace stringbp::tagging {

struct Path {
  std::vector<Step> steps;
  double score;
};

// The n best, best first; fewer only if there are no more. After one Viterbi pass, each path costs
// one walk back through the lattice.
std::vector<Path> BestPaths(const Transitions& transitions, const Lattice& lattice, size_t n);

// The score of a labelling; kLogZero if the model rules it out.
double PathScore(const Transitions& transitions, const Lattice& lattice, const Step* steps);

}  // namespace stringbp::tagging
