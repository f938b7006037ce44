// Chooses the pairs of cells to learn from. A wide table has too many to use them all.
#pragma once

#include <set>
#include <utility>
#include <vector>

#include "base/random.h"
#include "edit/data/corpus.h"
#include "edit/data/reliability.h"

namespace stringbp::edit {

// The pairs of columns (source, target) that matter whatever their reliability.
struct Edges {
  std::set<std::pair<int, int>> pairs;
  bool exclusive = false;  // Whether no other pair matters, but for these reversed.
};

// About `budget` examples at most, in random order. They favour the `edges` and
// each target's reliable sources.
std::vector<CellPair> SampleExamples(const EditCorpus& corpus, const Reliability& reliability,
                                     const Edges& edges, size_t budget, Random& random);

}  // namespace stringbp::edit
