// Alignment by rewrites: which stretch of the output each position of the padded input writes.
//
// An aligner of single symbols cannot tell which neighbour an insertion belongs to, so it would
// give the k of a kana "ka" to whatever came before. Here the stretches are learned whole.
#pragma once

#include <vector>

#include "edit/alignment/aligner.h"
#include "edit/transducer/rewrite_table.h"

namespace stringbp::edit {

struct Segmented {
  WordPair words;
  Cuts* cuts;
};

// Fits p(stretch | symbol) to the pairs by EM, and replaces each pair's cuts with its best ones.
// The aligner's edits are the prior. A pair has no say in its own cuts, or a rare symbol would
// learn whatever stood near it. Long pairs keep the cuts that they have.
void Resegment(const Aligner& aligner, const std::vector<Segmented>& pairs);

}  // namespace stringbp::edit
