// What comes before any weights are trained: aligning the examples, and listing their rewrites.
#pragma once

#include <vector>

#include "edit/alignment/aligner.h"
#include "edit/transducer/rewrite_table.h"

namespace stringbp::edit {

// An aligner fitted to the first examples, which should be in random order.
Aligner FitAligner(const EditCorpus& corpus, const std::vector<CellPair>& examples);

// Aligns the examples symbol by symbol, and then each pair of columns by whole rewrites.
// Fills an empty rewrite table of the corpus, and returns each example's path.
std::vector<RewriteTable::Path> LearnRewrites(const EditCorpus& corpus, const Aligner& aligner,
                                              const std::vector<CellPair>& examples, Folds folds,
                                              int threads, RewriteTable& rewrite_table);

}  // namespace stringbp::edit
