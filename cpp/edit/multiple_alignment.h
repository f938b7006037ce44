// Lays several strings out in columns.
#pragma once

#include <vector>

#include "edit/aligner.h"

namespace stringbp::edit {

// For each string, the column of each of its symbols.
using Places = std::vector<std::vector<int>>;

// Seeks the columns that hold the most pairwise posterior matches. Each pair's posteriors are first
// averaged with those implied by third strings, and the most alike groups are then merged in turn,
// as in ProbCons (Do et al. 2005). Cubic in the number and the length of the strings at worst.
Places AlignAll(const Aligner& aligner, const std::vector<String>& words);

}  // namespace stringbp::edit
