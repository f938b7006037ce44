// Sums over all the paths of a machine, cyclic or not.
//
// OpenFst's ShortestDistance stops short on cycles and does not notice divergence. These solve one
// strongly connected component at a time, in logarithms between components.
#pragma once

#include <cstdint>
#include <vector>

#include "automata/machine.h"

namespace stringbp {

// The log of the sum over the accepting paths from each state. It is +inf where that diverges.
std::vector<double> BackwardSums(const Machine& machine);

inline double LogTotal(const Machine& machine) { return BackwardSums(machine)[machine.start]; }

// Whether the total is infinite. Often quicker than LogTotal when it is.
bool Diverges(const Machine& machine);

// The log of the number of accepting paths.
double LogPathCount(Machine machine);

// How often a path, drawn in proportion to its weight, is expected to use each arc and to end in
// each state.
struct Posteriors {
  std::vector<double> arcs, finals;
};

// The functions below throw DivergenceError or ImpossibleError if the total is infinite or zero.

Posteriors ForwardBackward(const Machine& machine);

// The expected use of each arc of `transducer` in left . transducer . right. Either acceptor may
// be null, for the constant 1.
std::vector<double> ArcPosteriors(const Machine* left, const Machine& transducer,
                                  const Machine* right);

// Independent draws from an acceptor, in proportion to its weights.
std::vector<String> Sample(const Machine& acceptor, size_t count, uint64_t seed);

}  // namespace stringbp
