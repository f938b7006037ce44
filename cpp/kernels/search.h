// The two questions that pruned inference asks of a message.
//
// Both sum over all the paths of a string. They leave out a lattice entry only if the most that it
// could add to a string in the answer is less than `tolerance` times that string's weight. A
// tolerance of 0 is exact.
#pragma once

#include <vector>

#include "base/strings.h"
#include "kernels/lattice.h"

namespace stringbp {

struct SearchLimits {
  double beam = 0;  // Strings lighter than this times the best are not wanted.
  size_t spare_prefixes = 4096;
};

// The k heaviest strings, best first. The lattice must have a finite bound.
//
// The problem is NP-hard. If more than 16k + spare_prefixes of one length could lead to an answer,
// the search keeps only the most promising, and clears `proven_best` unless the others have turned
// out too light. Throws BudgetError after 5e7 prefixes in one pass.
StringList BestStrings(Lattice& lattice, size_t k, double tolerance, SearchLimits limits = {});

// The log weight of each candidate. Those in `known` keep the weight that they have there. As in a
// 1,000-best list, the heaviest get a tolerance up to 1,000 times finer.
std::vector<double> ScoreStrings(Lattice& lattice, const StringList& candidates,
                                 const StringList& known, double tolerance);

}  // namespace stringbp
