// How well each column predicts each other one, from counts alone.
#pragma once

#include <vector>

#include "edit/data/corpus.h"
#include "edit/data/folds.h"

namespace stringbp::edit {

class Reliability {
 public:
  // Counts on all rows but those of `fold`, in time proportional to their pairs of cells.
  Reliability(const EditCorpus& corpus, Folds folds, int fold);

  // Estimates the probability that a row makes the same edits from source to target as the row
  // whose source ends most like its own. Pairs with few rows lean on their parallels.
  float operator()(int source, int target) const { return probabilities_[Index(source, target)]; }

  // The number of rows that show both columns.
  int rows(int source, int target) const { return rows_[Index(source, target)]; }

  // Up to `count` cells of a row that predict the target best, best first.
  std::vector<const Cell*> BestSources(const Row& row, int target, size_t count) const;

  // The above for all pairs, by source and then target.
  const std::vector<float>& probabilities() const { return probabilities_; }
  const std::vector<int>& row_counts() const { return rows_; }

 private:
  size_t Index(int source, int target) const { return size_t{1} * source * columns_ + target; }

  int columns_;
  std::vector<float> probabilities_;
  std::vector<int> rows_;
};

}  // namespace stringbp::edit
