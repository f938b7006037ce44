// The messages of the factor which says that a whole is its parts, joined in order.
//
// A null part is the constant 1, which gives every string weight 1.
#pragma once

#include <vector>

#include "automata/machine.h"
#include "base/strings.h"

namespace stringbp {

using ListedParts = std::vector<const StringList*>;

// The k heaviest ways to join one string of each part; none may be null. Equal results are summed.
// `proven_best` says whether these are all the ways.
StringList Join(const ListedParts& parts, size_t k);

// The log weight of each whole, summed over the ways to cut it. O(parts * length^2) for each.
std::vector<double> ScoreWholes(const ListedParts& parts, const StringList& wholes);

// The exact message from a list of wholes to the part at `position`, whose own entry is ignored.
StringList MessageToPart(const StringList& wholes, const ListedParts& parts, size_t position);

// The same for acceptors: the quotient of the whole by the parts on either side. It has the arcs of
// the whole, with new initial and final weights. Cycles and epsilons are allowed everywhere.
Machine MessageToPart(Machine whole, const std::vector<const Machine*>& parts, size_t position);

}  // namespace stringbp
