#include "edit/training/training.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/errors.h"
#include "base/huge_pages.h"
#include "base/parallel.h"
#include "edit/data/hashing.h"
#include "edit/training/preparation.h"
#include "edit/transducer/outputs.h"

namespace stringbp::edit {
namespace {

// The budgets. A long table is worth more than a wide one, whose rows repeat themselves.
constexpr size_t kLeastExamples = 20'000, kExamplesPerRow = 4;
constexpr size_t kLeastVisits = 40'000, kVisitsPerRow = 10;  // For each fold model.
constexpr size_t kPasses = 5;
constexpr size_t kLeastLimitedVisits = 1'500;
// With a hidden layer, the linear weights' learning rate is lower; otherwise they fit the data
// first and the layer learns nothing.
constexpr float kOwnRate = 0.13, kOwnRateWithHidden = 0.07;
// Shared weights move slowly, or they would outvote what a pair's own few examples say.
constexpr float kSharedRate = 0.035;
constexpr double kNegligible = 0.003;
constexpr float kTrainingBeam = 5;
// An example whose loss was this low is visited less often. It then counts for as much more, or the
// commoner of two free variants would be underrated.
constexpr double kEasyLoss = 0.1, kEasyShare = 0.33;
// The share of rows that make the same edits as their neighbour, above which a hidden layer was
// found to change the accuracy by no more than noise, and only to enlarge the model.
constexpr double kRegularShare = 0.15;
// Between alphabets, pairs of columns with this many examples each gain nothing by sharing weights.
constexpr uint64_t kExamplesToStandAlone = 1'000;
// Places in the table of weights, for each example. Without sharing there is one copy of each
// template. A table outgrows the processor's cache only once too many weights would collide.
constexpr size_t kPlacesPerExample = 500, kPlacesPerPairExample = 140, kLeastPlacesPerExample = 64;
constexpr size_t kCachedPlaces = 1 << 22;
constexpr double kAnalogyPenalty = 4, kMixingPenalty = 5;
constexpr double kMixingFloor = 0.05;
constexpr size_t kAnalogyExamples = 4'000;
constexpr size_t kMixingExamples = 1'500;
// Analogy is kept if a quarter of the mass for it gains this many nats a held-out example, or if it
// proposes this share of their outputs: then it may serve pairs of columns that have no examples.
constexpr double kLeastAnalogyGain = 0.002, kLeastAnalogyRecall = 0.5;
constexpr size_t kProbeExamples = 200;
constexpr size_t kSteps = 10;  // Of the transducer's training, as progress shows it.

Task TaskOf(const EditCorpus& corpus, const CellPair& example) {
  return {*corpus.form(example.row, example.source), example.source, example.target,
          &corpus.rows()[example.row]};
}

StringView OutputOf(const EditCorpus& corpus, const CellPair& example) {
  return corpus.form(example.row, example.target)->symbols;
}

// An example's row with its target and a random share of its other cells hidden.
Row Thinned(const EditCorpus& corpus, const CellPair& example, Random& random) {
  const Row& row = corpus.rows()[example.row];
  const double kept = std::pow(random.Uniform(), 2);
  Row thinned{{}, row.item, row.weight};
  for (const Cell& cell : row.cells) {
    if (cell.column == example.source ||
        (cell.column != example.target && random.Uniform() < kept)) {
      thinned.cells.push_back(cell);
    }
  }
  return thinned;
}

// The first `count` examples that pass `wanted`, thinned out by their targets' sampling weight.
template <typename Wanted>
std::vector<CellPair> Subsample(const std::vector<CellPair>& examples, size_t count,
                                const TrainingOptions& options, Random& random, Wanted wanted) {
  std::vector<CellPair> chosen;
  for (size_t i = 0; i < examples.size() && chosen.size() < count; ++i) {
    const CellPair& example = examples[i];
    if (wanted(example) && random.Uniform() < options.sampling_weights[example.target])
      chosen.push_back(example);
  }
  return chosen;
}

// One AdaGrad step (Duchi, Hazan and Singer 2011) on one weight.
template <typename Real>
void Descend(Real& weight, Real& squares, Real derivative, Real rate) {
  squares += derivative * derivative;
  weight -= rate * derivative / std::sqrt(squares);
}

// Minimizes the sum of loss(i, weights, gradient) over `count` examples, plus `penalty` / 2 times
// the squared distance from where the weights start. Returns the mean of the later iterates.
template <typename Loss>
std::vector<double> FitNear(const std::vector<double>& prior, double penalty, size_t count,
                            Loss loss) {
  if (count == 0) return prior;
  std::vector<double> weights = prior, squares(prior.size(), 2), mean(prior.size()), gradient;
  // With few examples the penalty is most of each step, which must not overshoot.
  const double share = std::min(penalty / count, 1.0);
  const size_t half = count * std::clamp<size_t>(kAnalogyExamples / count, 1, 4);
  for (size_t step = 0; step < 2 * half; ++step) {
    CheckInterrupt();
    loss(step % count, weights, gradient);
    for (size_t i = 0; i < prior.size(); ++i) {
      Descend(weights[i], squares[i], gradient[i] + share * (weights[i] - prior[i]), 0.3);
      if (step >= half) mean[i] += weights[i] / half;
    }
  }
  return mean;
}

// Trains the transducer's weights on all items but one fold's.
class FoldTrainer {
 public:
  FoldTrainer(const Basis& basis, const std::vector<CellPair>& examples,
              const std::vector<RewriteTable::Path>& paths, const TrainingOptions& options,
              bool hidden, int fold)
      : basis_(basis),
        examples_(examples),
        paths_(paths),
        sampling_weights_(options.sampling_weights),
        fold_(fold),
        random_(Mix(options.seed, fold)),
        weights_(std::make_shared<Weights>()),
        easy_(examples.size()) {
    if (hidden) weights_->hidden.emplace_back(random_.Next());
    for (size_t i = 0; i < examples.size(); ++i) {
      if (!basis.folds.Hides(fold, basis.corpus.rows()[examples[i].row].item)) order_.push_back(i);
    }
  }

  // Goes on to this many visits in all. While `anchored` it keeps to the aligner's alignments, so
  // that all fold models settle on the same ones and their mean makes sense.
  void TrainUntil(size_t visits, bool anchored) {
    // Made here, on the fold model's own thread.
    if (squares_.empty()) {
      const size_t each = basis_.features.shares() ? kPlacesPerExample : kPlacesPerPairExample;
      const size_t places = std::max(std::min(each * examples_.size(), kCachedPlaces),
                                     kLeastPlacesPerExample * examples_.size());
      weights_->table = InHugePages(TableSize(places), 0.0f);
      squares_ = InHugePages(weights_->table.size(), 0.1f);
    }
    for (; visits_ < visits && !order_.empty(); ++visits_) {
      CheckInterrupt();
      if (visits_ % order_.size() == 0) random_.Shuffle(order_);
      const int index = order_[visits_ % order_.size()];
      const float share = easy_[index] ? kEasyShare : 1;
      const double probability = sampling_weights_[examples_[index].target] * share;
      if (random_.Uniform() >= probability) continue;
      const double loss = Visit(examples_[index], paths_[index], anchored, 1 / share);
      easy_[index] = loss < kEasyLoss;
    }
  }

  const std::shared_ptr<Weights>& weights() const { return weights_; }

 private:
  // Takes one step, and returns the loss before it.
  double Visit(const CellPair& example, const RewriteTable::Path& path, bool anchored,
               float weight) {
    const EditCorpus& corpus = basis_.corpus;
    Weights& weights = *weights_;
    auto scored = basis_.log_linear.Score(TaskOf(corpus, example), weights, fold_,
                                          {kTrainingBeam, &path, random_.Next() | 1});
    const auto output = anchored ? std::nullopt : std::optional(OutputOf(corpus, example));
    const double loss = basis_.log_linear.Loss(scored, output, kNegligible, gradient_);
    const float scale = weight * corpus.rows()[example.row].weight;
    const float own_rate = weights.hidden.empty() ? kOwnRate : kOwnRateWithHidden;
    float *table = weights.table.data(), *squares = squares_.data();
    // The sums of squares are seldom in the cache, and arrive while the hidden layer learns.
    gradient_.ForEachWeight(scored, squares_.size(),
                            [=](size_t i, float, bool) { __builtin_prefetch(squares + i, 1); });
    for (HiddenLayer& layer : weights.hidden) LogLinear::Descend(scored, gradient_, scale, layer);
    gradient_.ForEachWeight(scored, squares_.size(), [=](size_t i, float value, bool shared) {
      Descend(table[i], squares[i], scale * value, shared ? kSharedRate : own_rate);
    });
    return loss;
  }

  const Basis& basis_;
  const std::vector<CellPair>& examples_;
  const std::vector<RewriteTable::Path>& paths_;
  const std::vector<double>& sampling_weights_;
  int fold_;
  Random random_;
  std::shared_ptr<Weights> weights_;
  std::vector<float> squares_;
  std::vector<bool> easy_;  // By example.
  std::vector<int> order_;
  size_t visits_ = 0;
  LogLinear::Gradient gradient_;
};

// Learns what makes words alike by predicting each example from the other items.
Analogy::Weights FitAnalogy(const Basis& basis, const Reliability& reliability,
                            const std::vector<CellPair>& examples, Random& random) {
  const EditCorpus& corpus = basis.corpus;
  const Analogy analogy(corpus, *basis.aligner);
  // Examples of one row are not independent, so few rows count as few examples.
  const double copies = double(examples.size()) / corpus.rows().size();
  const auto loss = [&](size_t i, const Analogy::Weights& weights, Analogy::Weights& gradient) {
    const CellPair& example = examples[i];
    const Row row = Thinned(corpus, example, random);
    const Setting setting{&row, reliability.BestSources(row, example.target, Setting::kWitnesses)};
    analogy.Loss(TaskOf(corpus, example), setting, OutputOf(corpus, example), weights, gradient);
    for (double& derivative : gradient) derivative *= row.weight;
  };
  return FitNear(basis.analogy_weights, kAnalogyPenalty * copies, examples.size(), loss);
}

// An output's probability if the transducer has all the mass, and only what analogy leaves.
struct Likelihoods {
  double all, rest;
  bool is_proposed;  // By analogy.

  double Mixed(double share) const { return share * all + (1 - share) * rest + kMixingFloor; }
};

// The probabilities of examples under the fold models that did not see them.
std::vector<Likelihoods> TestMixture(const Basis& basis, const Reliability& reliability,
                                     const std::vector<std::shared_ptr<Weights>>& weights,
                                     const std::vector<CellPair>& examples,
                                     const TrainingOptions& options) {
  const EditCorpus& corpus = basis.corpus;
  const Analogy analogy(corpus, *basis.aligner);
  std::vector<Likelihoods> probabilities(examples.size());
  ParallelFor(examples.size(), options.threads, [&](size_t i) {
    const CellPair& example = examples[i];
    Random random(Mix(options.seed, i));
    const Row row = Thinned(corpus, example, random);
    const Setting setting{&row, reliability.BestSources(row, example.target, Setting::kWitnesses)};
    const int fold = basis.folds.Of(row.item);
    const Task task = TaskOf(corpus, example);
    Prediction prediction{basis.Transduce(task, *weights[fold], fold),
                          analogy.Predict(task, setting, basis.analogy_weights), 1};
    const StringView output = OutputOf(corpus, example);
    const double in_lattice =
        ScoreOutput(prediction.lattice, corpus.vocabulary(), corpus.vocabulary().Decode(output));
    probabilities[i].all = std::exp(prediction.LogProbability(output, in_lattice));
    const auto& proposed = prediction.analogies.outputs;
    probabilities[i].is_proposed =
        std::count(proposed.begin(), proposed.end(), OutputOf(corpus, example));
    prediction.lattice_share = 0;
    probabilities[i].rest = std::exp(prediction.LogProbability(output, in_lattice));
  });
  return probabilities;
}

bool AnalogyHelps(const std::vector<Likelihoods>& probabilities) {
  double gain = 0, recall = 0;
  for (const Likelihoods& each : probabilities) {
    gain += std::log(each.Mixed(0.75) / each.Mixed(1)) / probabilities.size();
    recall += double(each.is_proposed) / probabilities.size();
  }
  return gain >= kLeastAnalogyGain || recall >= kLeastAnalogyRecall;
}

// Fits the transducer's share of the mixture.
Basis::MixingVector FitMixing(const Basis& basis, const Reliability& reliability,
                              const std::vector<CellPair>& examples,
                              const std::vector<Likelihoods>& probabilities) {
  const auto loss = [&](size_t i, const std::vector<double>& mixing,
                        std::vector<double>& gradient) {
    const auto features = basis.MixingFeatures(examples[i].source, examples[i].target, reliability);
    const double logit = std::inner_product(features.begin(), features.end(), mixing.begin(), 0.0);
    const double share = 1 / (1 + std::exp(-logit));
    const double all = probabilities[i].all, rest = probabilities[i].rest;
    const double probability = probabilities[i].Mixed(share);
    gradient.assign(features.begin(), features.end());
    for (double& derivative : gradient)
      derivative *= (rest - all) * share * (1 - share) / probability;
  };
  Basis::MixingVector fitted = basis.mixing_weights;
  const auto found = FitNear({fitted.begin(), fitted.end()}, kMixingPenalty, examples.size(), loss);
  std::copy(found.begin(), found.end(), fitted.begin());
  return fitted;
}

// Whether the examples mostly make edits that other rows make too, as inflections do. Pairs of
// columns with few rows have no say, since their edits have had little chance to repeat.
bool AreRegular(const Aligner& aligner, const Reliability& reliability,
                const std::vector<CellPair>& examples) {
  double margin = 0;
  for (const auto& [row, source, target] : examples) {
    if (reliability.rows(source, target) >= 20)
      margin += reliability(source, target) - kRegularShare;
  }
  return aligner.copies_often() && margin >= 0;
}

// What every fold model starts from. The same arguments give the same training set in any process.
struct TrainingSet {
  // Also gives the basis its aligner, its folds and its rewrites.
  TrainingSet(Basis& basis, const TrainingOptions& options);

  Random random;
  Reliability reliability;
  std::vector<CellPair> examples;
  std::vector<RewriteTable::Path> paths;
  size_t visits;
  bool hidden;
};

TrainingSet::TrainingSet(Basis& basis, const TrainingOptions& options)
    : random(options.seed), reliability(basis.corpus, basis.folds, Folds::kNone) {
  const EditCorpus& corpus = basis.corpus;
  if (options.sampling_weights.size() != size_t(corpus.columns()))
    throw InputError("a column has no sampling weight");
  const size_t rows = corpus.rows().size();
  const size_t budget = options.work * std::max(kLeastExamples, kExamplesPerRow * rows);
  examples = SampleExamples(corpus, reliability, options.edges, budget, random);
  for (const CellPair& example : examples) {
    ++basis.trained_pairs[Basis::PairKey(example.source, example.target)];
  }
  basis.aligner = FitAligner(corpus, examples);
  // Without examples, a user's grammars are all that joins the columns.
  basis.uses_analogy &= !examples.empty();

  // Small data get more passes and more fold models. A fold is left out only of enough items to
  // spare.
  const size_t allowance = options.work * std::max(kLeastVisits, kVisitsPerRow * rows);
  visits = std::clamp<size_t>(kPasses * examples.size(), 100, allowance);
  const int fold_models = 2 * std::min<size_t>(allowance / visits, Folds::kMaxCount / 2);
  std::set<int> items;
  for (const CellPair& example : examples) items.insert(corpus.rows()[example.row].item);
  basis.folds.count = items.size() >= Folds::kMaxCount ? fold_models : 0;
  paths = LearnRewrites(corpus, *basis.aligner, examples, basis.folds, options.threads,
                        basis.rewrite_table);

  const bool are_regular = AreRegular(*basis.aligner, reliability, examples);
  hidden = basis.features.HasHidden() && !are_regular;
  if (are_regular && options.max_visits_per_row > 0) {
    visits = std::min(visits, std::max(kLeastLimitedVisits, options.max_visits_per_row * rows));
  }
  const auto is_rich = [](const auto& pair) { return pair.second >= kExamplesToStandAlone; };
  if (!basis.aligner->copies_often() &&
      std::all_of(basis.trained_pairs.begin(), basis.trained_pairs.end(), is_rich)) {
    basis.features.StopSharing();
  }
}

// Trains the fold models of the folds from `first` up to `last`.
std::vector<std::shared_ptr<Weights>> TrainEnsemble(const Basis& basis,
                                                    const TrainingSet& training_set,
                                                    const TrainingOptions& options, int first,
                                                    int last) {
  std::vector<FoldTrainer> ensemble;
  std::vector<std::shared_ptr<Weights>> weights;
  for (int fold = first; fold < last; ++fold) {
    ensemble.emplace_back(basis, training_set.examples, training_set.paths, options,
                          training_set.hidden, fold);
    weights.push_back(ensemble.back().weights());
  }
  for (size_t step = 1; step <= kSteps; ++step) {
    ParallelFor(ensemble.size(), options.threads, [&](size_t i) {
      ensemble[i].TrainUntil(training_set.visits * step / kSteps, 2 * step <= kSteps);
    });
    if (options.progress) options.progress(step, kSteps);
  }
  return weights;
}

}  // namespace

std::shared_ptr<Weights> TrainFoldModel(const Specification& specification,
                                        const TrainingOptions& options, int fold) {
  Basis basis(specification);
  const TrainingSet training_set(basis, options);
  return TrainEnsemble(basis, training_set, options, fold, fold + 1)[0];
}

Training::Training(const Specification& specification, const TrainingOptions& options)
    : basis_(std::make_shared<Basis>(specification)) {
  Basis& basis = *basis_;
  const EditCorpus& corpus = basis.corpus;
  TrainingSet training_set(basis, options);
  const int fold_models = std::max(basis.folds.count, 1);
  weights_ = options.train_elsewhere ? options.train_elsewhere(fold_models)
                                     : TrainEnsemble(basis, training_set, options, 0, fold_models);
  basis.mixing_weights = options.mixing_prior;
  basis.analogy_weights = Analogy::Prior(options.analogy_prior);
  if (!basis.uses_analogy) return;

  const Reliability& reliability = training_set.reliability;
  const std::vector<CellPair>& examples = training_set.examples;
  Random& random = training_set.random;
  const auto any = [](const CellPair&) { return true; };
  const auto held_out = [&](const CellPair& example) {
    return basis.folds.Of(corpus.rows()[example.row].item) != Folds::kNone;
  };
  const auto tests = Subsample(examples, kMixingExamples, options, random, held_out);
  if (tests.size() > kProbeExamples) {
    const std::vector<CellPair> probes(tests.begin(), tests.begin() + kProbeExamples);
    basis.uses_analogy = AnalogyHelps(TestMixture(basis, reliability, weights_, probes, options));
    if (!basis.uses_analogy) return;
  }
  basis.analogy_weights = FitAnalogy(
      basis, reliability, Subsample(examples, kAnalogyExamples, options, random, any), random);
  basis.mixing_weights = FitMixing(basis, reliability, tests,
                                   TestMixture(basis, reliability, weights_, tests, options));
}

Model Training::FoldModel(int fold) const {
  if (fold != Folds::kNone) return {basis_, weights_.at(fold), fold};
  auto mean = std::make_shared<Weights>();
  std::vector<float> table = InHugePages(weights_[0]->table.size(), 0.0f);
  const float share = 1.0f / weights_.size();
  for (const auto& weights : weights_) {
    for (size_t i = 0; i < table.size(); ++i) table[i] += share * weights->table[i];
    mean->hidden.insert(mean->hidden.end(), weights->hidden.begin(), weights->hidden.end());
  }
  mean->levels = Levels::Of(table);
  return {basis_, mean, fold};
}

}  // namespace stringbp::edit
