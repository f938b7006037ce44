// Lays several words out in columns.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "edit/alignment/pair_crf.h"

namespace stringbp::edit {

// For each word, the column of each of its symbols.
using Places = std::vector<std::vector<int>>;

// Compares two words, which are given by their numbers.
using Comparer = std::function<Comparison(size_t first, size_t second)>;

// Two groups of aligned words are merged by a conditional random field over the alignments of their
// columns, whose features pool the evidence on the symbols in them. These are its weights, in the
// order of ColumnFeatures in multiple_alignment.cc and then of Steps.
inline constexpr size_t kColumnFeatures = 12;
using MergeWeights = std::array<double, kColumnFeatures + 2>;

// Progressive alignment with iterative refinement, as in ProbCons (Do et al. 2005): merges the most
// alike groups of words in turn, and then realigns each group against the rest. Only a bounded
// number of words is treated so. Each further word is then aligned against those, so time is linear
// in the number of words.
Places AlignAll(const Comparer& compare, const std::vector<size_t>& lengths,
                const MergeWeights& weights);

// The merges that AlignAll would make if it made no mistake, to fit MergeWeights on.
std::vector<MatchExample> MergeExamples(const Comparer& compare, const Places& truth);

}  // namespace stringbp::edit
