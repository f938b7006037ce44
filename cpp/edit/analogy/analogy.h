// Whole-word analogy: a word changes as the known words most like it do. What makes words alike is
// learned, by predicting each known word from the others.
#pragma once

#include <vector>

#include "edit/alignment/aligner.h"
#include "edit/data/corpus.h"

namespace stringbp::edit {

// What else is known of the item that a task belongs to.
struct Setting {
  static constexpr size_t kWitnesses = 8;

  const Row* row = nullptr;
  // The cells of that row on which an exemplar row should inflect alike, most telling first.
  std::vector<const Cell*> witnesses;
};

class Analogy {
 public:
  using Weights = std::vector<double>;
  static constexpr int kCategoryWeights = 3;  // They come last, and older files lack them.

  // Distinct outputs, and the probability that the answer is none of them. They sum to 1.
  struct Outcomes {
    std::vector<String> outputs;
    std::vector<double> probabilities;
    double none = 1;
  };

  Analogy(const EditCorpus& corpus, const Aligner& aligner) : corpus_(corpus), aligner_(aligner) {}

  // The weights before any learning, given the built-in ones in the order of `Feature` in
  // features.h. Those that it lacks are zero.
  static Weights Prior(Weights built_in = {});

  // Looks at a bounded number of rows, however large the corpus.
  Outcomes Predict(const Task& task, const Setting& setting, const Weights& weights) const;

  // Returns -log p(output), or -log p(none) if no analogy gives it, and sets its gradient.
  double Loss(const Task& task, const Setting& setting, StringView output, const Weights& weights,
              Weights& gradient) const;

 private:
  struct Analysis;
  Analysis Analyze(const Task& task, const Setting& setting, const Weights& weights) const;

  const EditCorpus& corpus_;
  const Aligner& aligner_;
};

}  // namespace stringbp::edit
