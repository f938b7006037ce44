// Opinions on a string by itself, whatever it was made from.
#pragma once

#include <cstdint>
#include <memory>
#include <unordered_set>
#include <vector>

#include "edit/model.h"

namespace stringbp::edit {

// What the items that a model's learner saw say of a new string. Strings are in labels.
class Familiarity {
 public:
  explicit Familiarity(std::shared_ptr<const Model> model);

  // Minus the number of each candidate's bigrams and trigrams that are strange. One that n items
  // have counts 1 / (n + 1), and one that `row` has counts 0.
  std::vector<double> ScoreSounds(const Row& row, const StringList& candidates) const;

  // 1 for each candidate that some item has in this column, else 0.
  std::vector<double> ScoreValues(int column, const StringList& candidates) const;

 private:
  std::shared_ptr<const Model> model_;
  std::vector<float> strangeness_;  // By hashed n-gram.
  std::unordered_set<uint64_t> values_;
};

}  // namespace stringbp::edit
