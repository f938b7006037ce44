// Lays several strings out in columns.
#pragma once

#include <functional>
#include <vector>

#include "edit/alignment/aligner.h"
#include "edit/model.h"

namespace stringbp::edit {

// For each string, the column of each of its symbols.
using Places = std::vector<std::vector<int>>;

// The probability that symbol i of one word faces symbol j of another, at [i * length + j].
using PairPosteriors = std::function<std::vector<float>(size_t first, size_t second)>;

// Those probabilities under a model: the mean over its lattices for the two directions, where they
// can write the other word, and its edit costs, which also pair the symbols of replaced affixes.
// `columns` has -1 for a word of a column that it does not know.
PairPosteriors PosteriorsUnder(const Model& model, const std::vector<int>& columns,
                               const std::vector<String>& words);

// Seeks the columns that hold the most pairwise posterior matches. Each pair's posteriors are first
// averaged with those implied by third strings, and the most alike groups are then merged in turn,
// as in ProbCons (Do et al. 2005). Cubic in the number and the length of the strings at worst.
Places AlignAll(const PairPosteriors& posteriors, const std::vector<String>& words);

}  // namespace stringbp::edit
