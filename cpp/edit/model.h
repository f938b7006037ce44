// A trained edit model: a mixture of whole-word analogy and a log-linear transducer, which gives
// p(output | input) for any pair of a corpus's columns.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <unordered_map>

#include "edit/analogy/analogy.h"
#include "edit/data/reliability.h"
#include "edit/transducer/log_linear.h"

namespace stringbp::edit {

// All that a model is built from besides what it learns.
struct Specification {
  std::vector<Tags> columns;
  RowSource rows;
  std::vector<Template> templates;
  std::vector<LabelClasses> classes;
  bool uses_analogy = true;
  bool copies = true;  // False if the columns hold strings of different kinds.
};

// What a model learns, as flat arrays for a file.
struct Learned {
  SymbolClasses broad_classes, fine_classes;
  std::vector<float> edit_costs;
  std::vector<uint64_t> rewrite_table;
  std::vector<uint64_t> trained_pairs;  // Each pair's key, then its number of examples.
  std::vector<double> analogy_weights, mixing_weights;  // The first is empty if analogy is unused.
  // The table is in one form or the other. Files of format 1 have it unrounded.
  std::vector<float> weights;
  PackedLevels levels;
  std::vector<float> level_step;
  std::vector<uint64_t> hidden_keys;
  std::vector<float> hidden_weights;
  std::vector<uint64_t> shares;  // One flag: whether pairs of columns share weights.

  template <typename Visit>
  void ForEachArray(Visit visit) {
    visit("broad_classes", broad_classes);
    visit("fine_classes", fine_classes);
    visit("edit_costs", edit_costs);
    visit("inventory", rewrite_table);
    visit("trained_pairs", trained_pairs);
    visit("analogy_weights", analogy_weights);
    visit("mixing_weights", mixing_weights);
    visit("weights", weights);
    visit("level_bitmap", levels.bitmap);
    visit("level_nibbles", levels.nibbles);
    visit("large_levels", levels.large);
    visit("level_step", level_step);
    visit("hidden_keys", hidden_keys);
    visit("hidden_weights", hidden_weights);
    visit("shares", shares);
  }
};

// The parts that a model shares with the fold models of its folds.
struct Basis {
  // What the transducer's share of the mixture depends on: a constant, the pair's number of
  // examples, its reliability, and whether its target has neither cells nor a parallel.
  using MixingVector = std::array<double, 4>;

  explicit Basis(const Specification& specification, SymbolClasses broad_classes = {},
                 SymbolClasses fine_classes = {});

  // The normalized lattice of a task, as the fold model without `fold` sees it.
  EditLattice Transduce(const Task& task, const Weights& weights, int fold) const;

  MixingVector MixingFeatures(int source, int target, const Reliability& reliability) const;
  static uint64_t PairKey(int source, int target) { return uint64_t(source) << 32 | target; }

  EditCorpus corpus;
  FeatureSet features;
  RewriteTable rewrite_table;
  LogLinear log_linear;
  bool uses_analogy;
  Folds folds;
  std::optional<Aligner> aligner;
  std::unordered_map<uint64_t, uint64_t> trained_pairs;
  Analogy::Weights analogy_weights = Analogy::Prior();
  MixingVector mixing_weights{};
};

// The distribution over outputs for one input, in the corpus's vocabulary.
struct Prediction {
  EditLattice lattice;  // Normalized.
  Analogy::Outcomes analogies;
  // The transducer has this much of the mass, and also what the analogies leave.
  double lattice_share = 1;

  double LatticeMass() const { return lattice_share + (1 - lattice_share) * analogies.none; }
  // The mixture's, given the lattice's own.
  double LogProbability(StringView output, double log_in_lattice) const;
};

class Model {
 public:
  // The model of the fold model that left out `fold`; or the whole model, for Folds::kNone.
  Model(std::shared_ptr<const Basis> basis, std::shared_ptr<const Weights> weights, int fold);

  static Model Restore(const Specification& specification, Learned learned);
  Learned Store() const;

  // Unless the model uses analogy, there are no outputs.
  Analogy::Outcomes Analogies(const Task& task) const;
  Prediction Predict(const Task& task, Analogy::Outcomes analogies) const;

  const Basis& basis() const { return *basis_; }
  const EditCorpus& corpus() const { return basis_->corpus; }
  const Weights& weights() const { return *weights_; }
  const Reliability& reliability() const { return reliability_; }
  int fold() const { return fold_; }

 private:
  std::shared_ptr<const Basis> basis_;
  std::shared_ptr<const Weights> weights_;
  int fold_;
  Reliability reliability_;
};

}  // namespace stringbp::edit
