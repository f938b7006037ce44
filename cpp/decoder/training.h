// Trains the networks of a decoder to follow one alignment of each pair.
#pragma once

#include <memory>
#include <vector>

#include "decoder/model.h"

namespace stringbp::decoder {

struct Pair {
  String input, output;  // In labels.
  Tags tags;
  double weight;  // How often it is drawn, relative to the others.
};

// Pairs, with the actions that rewrite each in either direction.
struct TrainingSet {
  struct Example {
    String input;
    Tags tags;
    double weight;
    Indices actions[2];
    Indices stem;  // The places of the consonants that are deep inside copied stretches.
  };

  // The pairs should be in random order, and their symbols in the `vocabulary`. The `shape` gains
  // its number of actions, and each symbol a feature for its induced class. Only symbols that are
  // `letters` can count as consonants.
  TrainingSet(edit::Vocabulary vocabulary, Shape shape, const std::vector<bool>& letters,
              std::vector<Pair> pairs, int threads);

  std::shared_ptr<Design> design;
  std::vector<Example> examples;
  String stem_consonants;  // Those of all examples.
};

struct Hyperparameters {
  int steps, steady_steps, batch;  // After the steady steps, the rate falls linearly to zero.
  float rate, dropout;
  uint64_t seed;
};

// One network in training, by AdamW. To teach copying, it replaces some consonants of each stem at
// random (Anastasopoulos and Neubig 2019).
class Trainer {
 public:
  Trainer(std::shared_ptr<const TrainingSet> set, const Hyperparameters& hyperparameters,
          int member);

  // From now on, draws each example at its weight times its factor here.
  void Reweigh(const std::vector<double>& factors);
  void TrainUntil(int step);

  // The summed loss of some examples, and its gradient, under a dropout that `seed` fixes.
  double LossAndGradient(const Indices& examples, uint64_t seed);

  Floats weights, gradient;

 private:
  int Draw();
  void Descend();

  std::shared_ptr<const TrainingSet> set_;
  Hyperparameters hyperparameters_;
  bool backwards_;
  Random random_, noise_;
  Tape tape_;
  Floats moments_;
  std::vector<double> shares_;
  Indices epoch_;
  int step_ = 0;
};

}  // namespace stringbp::decoder
