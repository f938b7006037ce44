// Priors on a string by itself, whatever it was made from.
#pragma once

#include <cstdint>
#include <memory>
#include <unordered_set>
#include <vector>

#include "edit/model.h"
#include "sums/smoothed_counts.h"

namespace stringbp::edit {

// Scores new strings by their likeness to those that a model was trained on.
class StringPriors {
 public:
  enum Kind {
    // Minus the number of its bigrams and trigrams that are rare. One that n items have counts
    // 1 / (n + 1), and one that its own row has counts 0.
    kSounds,
    // 1 if some item has it in the same column, else 0.
    kValues,
    // How much likelier the column's 5-gram model finds it than its bigram model does, as a log:
    // what the transducer's short memory of its own output leaves out.
    kSequences,
    // Its log probability under that 5-gram model, for a variable that no conditional predicts.
    kPrior,
  };

  // Without `sequences` the last two say nothing, and their counts take no time or memory.
  StringPriors(std::shared_ptr<const Model> model, bool sequences);

  // A log weight for each candidate, in labels, for a hole in `row`.
  std::vector<double> Score(Kind kind, const Row& row, int column,
                            const StringList& candidates) const;

 private:
  double ScoreSequence(int column, StringView word, bool over_bigram) const;

  std::shared_ptr<const Model> model_;
  std::vector<float> rarity_;  // By hashed n-gram.
  std::unordered_set<uint64_t> values_;
  std::vector<SmoothedCounts> ngrams_;  // By column.
};

}  // namespace stringbp::edit
