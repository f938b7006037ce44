// Priors on a string by itself, whatever it was made from.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/index_map.h"
#include "edit/data/context_tree.h"
#include "edit/model.h"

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

  // Without `sequences` the last two say nothing. A column's counts are made on first use.
  StringPriors(std::shared_ptr<const Model> model, bool sequences);

  // A log weight for each candidate, in labels, for a hole in `row`.
  std::vector<double> Score(Kind kind, const Row& row, int column,
                            const StringList& candidates) const;

 private:
  struct Column {
    std::once_flag is_counted;
    IndexMap values;
    std::optional<ContextTree> ngrams;
  };

  const Column& Counted(int column) const;
  double ScoreSequence(const ContextTree& ngrams, StringView word, bool over_bigram) const;

  std::shared_ptr<const Model> model_;
  bool sequences_;
  struct Gram {
    int rows = 0, last_row = -1;
  };
  std::vector<Gram> grams_;  // By hash.
  mutable std::vector<Column> columns_;
};

}  // namespace stringbp::edit
