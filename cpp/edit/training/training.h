// Piecewise training of an edit model from the pairs of filled cells in its rows.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "edit/model.h"
#include "edit/training/sampling.h"

namespace stringbp::edit {

struct TrainingOptions {
  // For each column, the share of its examples to visit in each pass, in (0, 1].
  std::vector<double> sampling_weights;
  Edges edges;
  uint64_t seed = 0;
  // Multiplies the budgets of examples and of visits to them.
  double work = 1;
  // Where the weights of analogy and of the mixture start, and are held near.
  Analogy::Weights analogy_prior = {};
  Basis::MixingVector mixing_prior = {};
  // Unless 0, a limit for regular tables, whose rows make the same edits. A wide row gives many
  // examples, but they share a stem, and analogy serves such tables well.
  size_t max_visits_per_row = 0;
  int threads = 1;
  // Told the work done and the work in all, on the caller's thread.
  std::function<void(size_t, size_t)> progress = {};
  // If set, it is given the number of fold models, and returns what TrainFoldModel does for each.
  std::function<std::vector<std::shared_ptr<Weights>>(int)> train_elsewhere = {};
};

// The weights that one fold model of a Training would have, found without the others.
std::shared_ptr<Weights> TrainFoldModel(const Specification& specification,
                                        const TrainingOptions& options, int fold);

// Several fold models train side by side, each without one fold of the items. The model is their
// mean, and each alone can be tested on its fold. The number of threads does not change the result.
class Training {
 public:
  Training(const Specification& specification, const TrainingOptions& options);

  Folds folds() const { return basis_->folds; }

  // The fold model that left out `fold`, or for Folds::kNone their mean, rounded as in a file.
  Model FoldModel(int fold) const;

 private:
  std::shared_ptr<Basis> basis_;
  std::vector<std::shared_ptr<Weights>> weights_;
};

}  // namespace stringbp::edit
