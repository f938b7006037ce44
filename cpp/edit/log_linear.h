// The conditional log-linear transducer: feature weights give scores to the arcs of an edit
// lattice, and a string's probability is summed over its alignments.
#pragma once

#include <vector>

#include "edit/features.h"
#include "edit/inventory.h"
#include "edit/lattice.h"

namespace stringbp::edit {

// A table of 2^n weights, and a few more. A feature's hash picks a place, and the weights of its
// conjunctions with the rewrites follow from there.
using Weights = std::vector<float>;

Weights ZeroWeights(size_t examples);

// Whether a table of weights may have this size.
bool IsWeightCount(size_t count);

// How a lattice differs in training.
struct Guidance {
  const Inventory::Path* path = nullptr;  // A path that it must hold.
  uint64_t noise = 0;                     // Unless 0, the seed of a dropout of features.
};

class LogLinear {
 public:
  // The rewrites that a position may make, and their scores.
  struct Choices {
    std::vector<int> options;
    std::vector<float> scores;
  };

  // An input's lattice, with the features behind each arc.
  struct Scored {
    struct Span {
      int begin, end;
    };
    explicit Scored(size_t layers);

    Lattice lattice;
    std::vector<uint32_t> features;
    std::vector<Span> input_features;  // By layer.
    std::vector<Span> path_features;   // By state.
    std::vector<int> first_label{0};   // By layer, with an end mark.
    std::vector<int> rewrites;         // By label.
    double log_shift = 0;              // Add it to the log of a path's weight to get its score.
  };

  // One term of the derivative of a loss by a weight.
  struct Derivative {
    uint32_t index;
    float value;
    bool shared;  // Whether the weight serves several pairs of columns.
  };

  // Unless it `copies`, as between strings of different kinds it cannot, no symbol is kept.
  LogLinear(const FeatureSet& features, const Inventory& inventory, bool copies)
      : features_(features), inventory_(inventory), copies_(copies) {}

  // The lattice of a task as the learner without `fold` sees it, not yet normalized.
  Scored Score(const Task& task, const Weights& weights, int fold,
               const Guidance& guidance = {}) const;

  // Normalizes the lattice, and returns -log p(output) with its gradient. A weight may be listed
  // several times. Terms smaller than `negligible` are left out.
  double Loss(Scored& scored, StringView output, size_t weight_count, double negligible,
              std::vector<Derivative>& gradient) const;

  // Makes the lattice write the numbers of its rewrites, and returns what `path` then writes. The
  // loss of that output is the loss of one alignment.
  static String Relabel(Scored& scored, const Inventory::Path& path);

  // What follows a rewrite in the lattice's state.
  History Advance(const History& history, int rewrite, StringView written) const;

  // The arcs that leave one state, for callers that have only a window of the input.
  Choices ChoicesIn(const History& history, FeatureSet::Extractor& extractor, int position,
                    const Weights& weights) const;

  bool copies() const { return copies_; }

  // What a rewrite writes at a position of a padded input.
  String Written(StringView padded, int position, int rewrite) const;

 private:
  // Scores a position's options by the input alone, appends the features used, and drops the
  // options that fall hopelessly behind. That leaves most positions just one.
  void Choose(FeatureSet::Extractor& extractor, int position, const Weights& weights, int fold,
              const Guidance& guidance, std::vector<uint32_t>& features, Choices& choices) const;
  // Adds to each option's score the weights of the features from `begin` on.
  void AddScores(const std::vector<uint32_t>& features, size_t begin,
                 const std::vector<int>& options, const Weights& weights, float* scores) const;

  const FeatureSet& features_;
  const Inventory& inventory_;
  bool copies_;
};

}  // namespace stringbp::edit
