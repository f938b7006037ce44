// Chooses the pairs of cells to learn from. A wide table has too many to use them all.
#pragma once

#include <set>
#include <utility>
#include <vector>

#include "base/random.h"
#include "edit/corpus.h"
#include "edit/reliability.h"

namespace stringbp::edit {

using ColumnPairs = std::set<std::pair<int, int>>;

// About `budget` examples at most, in random order. They favour the `edges` (source, target) and
// each target's reliable sources.
std::vector<Example> SampleExamples(const Corpus& corpus, const Reliability& reliability,
                                    const ColumnPairs& edges, size_t budget, Random& random);

}  // namespace stringbp::edit
