#include "edit/model.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/errors.h"
#include "base/huge_pages.h"
#include "base/log_math.h"

namespace stringbp::edit {

Basis::Basis(const Specification& specification, SymbolClasses broad_classes,
             SymbolClasses fine_classes)
    : corpus(specification.columns, specification.rows, std::move(broad_classes),
             std::move(fine_classes)),
      features(corpus, specification.templates, specification.classes),
      rewrite_table(corpus, features.LocalWindow().has_value()),
      log_linear(features, rewrite_table, specification.copies),
      uses_analogy(specification.uses_analogy) {}

EditLattice Basis::Transduce(const Task& task, const Weights& weights, int fold) const {
  EditLattice lattice =
      log_linear.Score(task, weights, fold, Guidance::ForPredicting(weights)).lattice;
  Normalize(lattice);
  return lattice;
}

Basis::MixingVector Basis::MixingFeatures(int source, int target,
                                          const Reliability& reliability) const {
  const auto found = trained_pairs.find(PairKey(source, target));
  const double examples = found == trained_pairs.end() ? 0 : found->second;
  // Then the transducer can only copy, whereas analogy has the columns with the nearest tags.
  bool is_alone = corpus.by_suffix(target).empty();
  for (int other = 0; is_alone && other < corpus.columns(); ++other) {
    const int parallel = corpus.Parallel(source, target, other);
    is_alone = parallel < 0 || reliability.rows(other, parallel) == 0;
  }
  return {1, std::log1p(examples) - 3, 4 * reliability(source, target) - 2, double(is_alone)};
}

double Prediction::LogProbability(StringView output, double log_in_lattice) const {
  const double by_lattice = std::log(LatticeMass()) + log_in_lattice;
  const auto& outputs = analogies.outputs;
  const auto found = std::find(outputs.begin(), outputs.end(), output);
  if (found == outputs.end()) return by_lattice;
  const double by_analogy = (1 - lattice_share) * analogies.probabilities[found - outputs.begin()];
  return LogAdd(by_lattice, std::log(by_analogy));
}

Model::Model(std::shared_ptr<const Basis> basis, std::shared_ptr<const Weights> weights, int fold)
    : basis_(std::move(basis)),
      weights_(std::move(weights)),
      fold_(fold),
      reliability_(basis_->corpus, basis_->folds, fold) {}

Model Model::Restore(const Specification& specification, Learned learned) {
  auto basis = std::make_shared<Basis>(specification, std::move(learned.broad_classes),
                                       std::move(learned.fine_classes));
  basis->uses_analogy &= !learned.analogy_weights.empty();
  if (learned.analogy_weights.size() + Analogy::kCategoryWeights == basis->analogy_weights.size()) {
    learned.analogy_weights.resize(basis->analogy_weights.size());
  }
  // Earlier versions lack the last feature.
  if (learned.mixing_weights.size() == 3) learned.mixing_weights.push_back(0);
  const bool is_rounded = learned.level_step.size() == 1 && learned.weights.empty();
  if (!IsTableSize(is_rounded ? 64 * learned.levels.bitmap.size() : learned.weights.size()) ||
      learned.shares.size() != 1 ||
      (basis->uses_analogy && learned.analogy_weights.size() != basis->analogy_weights.size()) ||
      learned.mixing_weights.size() != basis->mixing_weights.size()) {
    throw InputError("an array of weights has the wrong size");
  }
  basis->aligner.emplace(std::move(learned.edit_costs), basis->corpus.vocabulary().size());
  if (!learned.shares[0]) basis->features.StopSharing();
  basis->rewrite_table.Restore(learned.rewrite_table);
  for (size_t i = 1; i < learned.trained_pairs.size(); i += 2) {
    basis->trained_pairs[learned.trained_pairs[i - 1]] = learned.trained_pairs[i];
  }
  basis->analogy_weights = std::move(learned.analogy_weights);
  std::copy_n(learned.mixing_weights.begin(), learned.mixing_weights.size(),
              basis->mixing_weights.begin());
  Weights weights{InHugePages(learned.weights.size(), 0.0f),
                  HiddenLayer::Restore(learned.hidden_keys, learned.hidden_weights)};
  std::copy(learned.weights.begin(), learned.weights.end(), weights.table.begin());
  if (is_rounded) weights.levels = Levels::Unpack(learned.levels, learned.level_step[0]);
  return {basis, std::make_shared<Weights>(std::move(weights)), Folds::kNone};
}

Learned Model::Store() const {
  const Basis& basis = *basis_;
  std::vector<uint64_t> trained_pairs;
  for (const auto& [key, examples] :
       std::map(basis.trained_pairs.begin(), basis.trained_pairs.end())) {
    trained_pairs.insert(trained_pairs.end(), {key, examples});
  }
  Learned learned{basis.corpus.broad_classes(),
                  basis.corpus.fine_classes(),
                  basis.aligner->log_weights(),
                  basis.rewrite_table.Store(),
                  trained_pairs,
                  basis.uses_analogy ? basis.analogy_weights : Analogy::Weights(),
                  {basis.mixing_weights.begin(), basis.mixing_weights.end()},
                  weights_->table,
                  weights_->levels.Pack(),
                  std::vector<float>(weights_->table.empty(), weights_->levels.step),
                  {},
                  {},
                  {basis.features.shares()}};
  HiddenLayer::Store(weights_->hidden, learned.hidden_keys, learned.hidden_weights);
  return learned;
}

Analogy::Outcomes Model::Analogies(const Task& task) const {
  const Basis& basis = *basis_;
  if (!basis.uses_analogy) return {};
  Setting setting{task.row, {}};
  if (task.row) {
    setting.witnesses = reliability_.BestSources(*task.row, task.target, Setting::kWitnesses);
  }
  return Analogy(basis.corpus, *basis.aligner).Predict(task, setting, basis.analogy_weights);
}

Prediction Model::Predict(const Task& task, Analogy::Outcomes analogies) const {
  const Basis& basis = *basis_;
  Prediction prediction{basis.Transduce(task, *weights_, fold_), std::move(analogies), 1};
  if (!basis.uses_analogy) return prediction;
  const Basis::MixingVector features = basis.MixingFeatures(task.source, task.target, reliability_);
  const double logit =
      std::inner_product(features.begin(), features.end(), basis.mixing_weights.begin(), 0.0);
  prediction.lattice_share = 1 / (1 + std::exp(-logit));
  return prediction;
}

}  // namespace stringbp::edit
