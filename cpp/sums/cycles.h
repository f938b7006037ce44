// Sums over the cycles of one strongly connected component.
#pragma once

#include <optional>
#include <vector>

#include "automata/machine.h"

namespace stringbp {

// A loop whose mass is closer to 1 than this diverges. Closer than that, doubles cannot give its
// sum to 1e-9, and the 32-bit weights of a file cannot tell its mass from 1.
inline constexpr double kDivergenceMargin = 1e-7;

// Replaces the n by n matrix A of non-negative weights, stored by rows, with I + A + A^2 + ...,
// by eliminating one state at a time in O(n^3). Returns false, leaving garbage, if that diverges.
bool Star(std::vector<double>& matrix, size_t n);

// Replaces each final weight with the sum over all paths from that state, which may be infinite.
// The machine must be strongly connected.
void SumOverCycles(Machine& component);

// The equations x = Ax + b.
struct LinearSystem {
  std::vector<State> rows, columns;
  std::vector<double> weights;
  std::vector<double> exits;
};

// Installs the solver for large components. It gives nothing if the sum diverges.
using SparseSolver = std::optional<std::vector<double>> (*)(const LinearSystem&);
void SetSparseSolver(SparseSolver solver);

}  // namespace stringbp
