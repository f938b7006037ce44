// What comes before any weights are trained: aligning the examples, and listing their rewrites.
#pragma once

#include <vector>

#include "edit/alignment/aligner.h"
#include "edit/data/reliability.h"
#include "edit/transducer/inventory.h"

namespace stringbp::edit {

// An aligner fitted to the first examples, which should be in random order.
Aligner FitAligner(const Corpus& corpus, const std::vector<Example>& examples);

// Whether the examples' strings differ mostly by affixes, rather than sound by sound.
bool IsAffixal(const Aligner& aligner, const Reliability& reliability,
               const std::vector<Example>& examples);

// Fills an empty inventory of the corpus, and returns each example's path.
std::vector<Inventory::Path> LearnRewrites(const Corpus& corpus, const Aligner& aligner,
                                           const Reliability& reliability,
                                           const std::vector<Example>& examples, Folds folds,
                                           int threads, Inventory& inventory);

}  // namespace stringbp::edit
