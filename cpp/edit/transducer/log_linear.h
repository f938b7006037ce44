// The conditional log-linear transducer: feature weights give scores to the arcs of an edit
// lattice, and a string's probability is summed over its alignments.
#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "edit/transducer/features.h"
#include "edit/transducer/hidden_layer.h"
#include "edit/transducer/lattice.h"
#include "edit/transducer/levels.h"
#include "edit/transducer/rewrite_table.h"

namespace stringbp::edit {

struct Weights {
  // 2^n weights, and a few more. A feature's hash picks a place, and the weights of its
  // conjunctions with the rewrites follow from there.
  std::vector<float> table;
  // The mean of their scores is added. There may be none.
  std::vector<HiddenLayer> hidden;
  // A trained model has its table here instead, rounded.
  Levels levels = {};

  size_t table_size() const { return table.empty() ? levels.values.size() : table.size(); }
};

// The size of a table for about so many weights.
size_t TableSize(size_t places);

// Whether a table of weights may have this size.
bool IsTableSize(size_t count);

// What a lattice may leave out, and how it differs in training.
struct Guidance {
  // How far in log weight the best path through an arc may fall behind, over the input so far.
  float beam = std::numeric_limits<float>::infinity();
  const RewriteTable::Path* path = nullptr;  // A path that it must hold.
  uint64_t noise = 0;                        // Unless 0, the seed of a dropout of features.

  // Hidden layers are for strings related sound by sound, where most positions have a real choice
  // and the whole lattice would be large.
  static Guidance ForPredicting(const Weights& weights);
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
    // What the input alone says at one layer.
    struct Position {
      Span features, hidden_features;
      HiddenLayer::Vector active;  // The units of the last hidden layer.
    };
    Scored(size_t layers, int target);

    int target;
    EditLattice lattice;
    std::vector<uint32_t> features;
    std::vector<Position> positions;
    std::vector<Span> path_features;  // By state.
    std::vector<int> first_label{0};  // By layer, with an end mark.
    std::vector<int> rewrites;        // By label.
    std::vector<int> guided_arcs;     // Those of the guidance's path.
    double log_shift = 0;             // Add it to the log of a path's weight to get its score.
  };

  // The derivatives of a loss, but for those that are negligible.
  struct Gradient {
    // By the weight at one offset from the place of each of some features.
    struct Term {
      Scored::Span features;
      uint32_t offset;
      float value;
    };
    std::vector<Term> terms;
    std::vector<float> by_label;  // By the part of a label's score that the input alone decides.

    // Calls visit(index, derivative, whether the weight serves several pairs of columns) for the
    // table's weights, some of them several times.
    template <typename Visit>
    void ForEachWeight(const Scored& scored, size_t table_size, Visit visit) const {
      const uint32_t mask = PlaceMask(table_size);
      for (const auto& [span, offset, value] : terms) {
        for (int i = span.begin; i < span.end; ++i) {
          visit((scored.features[i] & mask) + offset, value, scored.features[i] >= kSharedFeature);
        }
      }
    }
  };

  // Unless it `copies`, as between strings of different kinds it cannot, no symbol is kept.
  LogLinear(const FeatureSet& features, const RewriteTable& rewrite_table, bool copies)
      : features_(features), rewrite_table_(rewrite_table), copies_(copies) {}

  // The lattice of a task as the fold model without `fold` sees it, not yet normalized.
  Scored Score(const Task& task, const Weights& weights, int fold, const Guidance& guidance) const;

  // Normalizes the lattice, and returns -log p(output) with its gradient. Without an output, it is
  // the loss of the guidance's path alone.
  double Loss(Scored& scored, std::optional<StringView> output, double negligible,
              Gradient& gradient) const;

  // One step against the gradient, for the one hidden layer that scored the lattice.
  static void Descend(const Scored& scored, const Gradient& gradient, float scale,
                      HiddenLayer& layer);

  // What follows a rewrite in the lattice's state.
  History Advance(const History& history, int rewrite, StringView written) const;

  // The arcs that leave one state, for callers that have only a window of the input.
  Choices ChoicesIn(const History& history, FeatureSet::Extractor& extractor, int position,
                    const Weights& weights) const;

  bool copies() const { return copies_; }

  // What a rewrite writes at a position of a padded input.
  String Written(StringView padded, int position, int rewrite) const;

 private:
  static uint32_t PlaceMask(size_t table_size);

  // Scores a position's options by the input alone, appends the position and its features, and
  // drops the options that fall hopelessly behind. That leaves most positions just one.
  void Choose(FeatureSet::Extractor& extractor, int position, const Weights& weights, int fold,
              const Guidance& guidance, Scored& scored, Choices& choices) const;
  void AddHiddenScores(FeatureSet::Extractor& extractor, int position, const Weights& weights,
                       uint64_t noise, Scored& scored, Choices& choices) const;
  // Adds to each option's score the weights of the features from `begin` on.
  void AddScores(const std::vector<uint32_t>& features, size_t begin,
                 const std::vector<int>& options, const Weights& weights, float* scores) const;

  const FeatureSet& features_;
  const RewriteTable& rewrite_table_;
  bool copies_;
};

}  // namespace stringbp::edit
