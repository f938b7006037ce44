// The smallest transducer for a finite list of string pairs.
#pragma once

#include <utility>
#include <vector>

#include "automata/machine.h"

namespace stringbp {

// The input and output of each arc of a path. Either may be kEpsilon, but not both.
using Path = std::vector<std::pair<Symbol, Symbol>>;

// An unweighted machine with just these paths, deterministic and minimal over pairs of labels.
// Throws BudgetError if their prefix tree has more than kMaxArcs.
Machine MinimalTransducer(const std::vector<Path>& paths);

}  // namespace stringbp
