// Unconstrained minimization by libLBFGS.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace stringbp {

// Returns the loss at `point`, and writes its gradient.
using LossFunction = std::function<double(const double* point, double* gradient)>;

// Runs L-BFGS from zero until `is_done(loss)` after a step, or until no better point is found.
// With a penalty `l1` above 0, this is the orthant-wise variant (Andrew and Gao 2007). A loss that
// is not finite shortens the step. An exception from either function ends the run and is rethrown.
std::vector<double> Minimize(const LossFunction& loss_at, size_t size,
                             const std::function<bool(double)>& is_done, double l1);

}  // namespace stringbp
