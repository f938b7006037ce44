// Aligns the words of each row of a table.
#pragma once

#include "edit/alignment/multiple_alignment.h"
#include "edit/model.h"

namespace stringbp::edit {

// Given a model, its log-odds of each match are added to the random field's scores. `columns` then
// has the model's number for the column of each word, or -1.
std::vector<Places> AlignRows(const std::vector<std::vector<String>>& rows, const PairCrf& crf,
                              const MergeWeights& weights, const Model* model,
                              const std::vector<std::vector<int>>& columns, int threads);

}  // namespace stringbp::edit
