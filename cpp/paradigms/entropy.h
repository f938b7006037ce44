// How well one cell of a paradigm predicts another.
#pragma once

#include <vector>

#include "base/strings.h"

namespace stringbp::paradigms {

// The conditional entropy, in bits, of the alternation from a source form to its target, given the
// set of alternations that could apply to the source (Bonami and Beniamine 2016). One could apply
// if it matches, and if some word that has it has the same symbols next to the changes. The lists
// are parallel, and pairs with an empty form are passed over. NaN if none is left.
// O(pairs * distinct alternations).
double ConditionalEntropy(const std::vector<String>& sources, const std::vector<String>& targets);

}  // namespace stringbp::paradigms
