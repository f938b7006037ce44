// Search under a constraint: the strings, in labels, that an acceptor allows.
#pragma once

#include "automata/support.h"
#include "edit/data/vocabulary.h"
#include "edit/transducer/lattice.h"

namespace stringbp::edit {

// As BestOutputs, but among the allowed strings only. They keep the weights that they had. Of each
// layer of the intersection, the search follows the 2,000 heaviest states.
StringList BestAllowedOutputs(const EditLattice& lattice, const Vocabulary& vocabulary,
                              const Support& allowed, size_t count, double beam);

// Up to `count` allowed strings that the fewest edits make of `string`, with weights that sum to 1.
// The edits insert at most two symbols in a row, or twelve at either end.
StringList NearestAllowed(StringView string, const Support& allowed, size_t count);

}  // namespace stringbp::edit
