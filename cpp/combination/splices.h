// Searches for strings that agree with many outputs, by splicing the outputs together.
#pragma once

#include <vector>

#include "combination/agreement.h"

namespace stringbp::combination {

// Climbs from each output. A step replaces a stretch of the string by what another output has in
// its place. Returns the outputs and the k best strings met, best first, with their log weights.
// A pass over the string takes time proportional to its length.
StringList BestSplices(const Costs& costs, const std::vector<String>& outputs,
                       const std::vector<double>& weights, size_t k);

}  // namespace stringbp::combination
