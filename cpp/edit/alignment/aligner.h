// One good alignment of two strings, under edit costs learned from unaligned pairs.
#pragma once

#include <utility>
#include <vector>

#include "edit/data/vocabulary.h"
#include "edit/transducer/lattice.h"

namespace stringbp::edit {

enum class Edit : char { kCopy, kSubstitute, kDelete, kInsert };

using WordPair = std::pair<StringView, StringView>;

class Aligner {
 public:
  // Fits a memoryless stochastic edit distance (Ristad and Yianilos 1998) by EM. It starts from a
  // preference for copies, but also aligns alphabets that have nothing in common.
  Aligner(const std::vector<WordPair>& pairs, size_t symbols);

  // Restores an aligner from its `log_weights`.
  Aligner(std::vector<float> log_weights, size_t symbols);

  // The best alignment, with a charge for each break in a copied stretch. O(|x| |y|).
  std::vector<Edit> Align(StringView x, StringView y) const;

  // The probability that x[i] and y[j] are matched, at [i * |y| + j], summed over alignments.
  // Neither string may be longer than kMaxPosteriorLength. O(|x| |y|).
  std::vector<float> MatchPosteriors(StringView x, StringView y) const;
  static constexpr size_t kMaxPosteriorLength = 200;

  // The probability that `from` becomes `to`, where 0 stands for nothing. For an insertion it is
  // that of any one edit being this one.
  float Probability(Symbol from, Symbol to) const { return probabilities_[Place(from, to)]; }

  // Whether the training pairs have much in common, symbol for symbol.
  bool copies_often() const { return copy_rate_ > 0.3; }

  const std::vector<float>& log_weights() const { return log_weights_; }

 private:
  static constexpr size_t kMaxPlaces = 1 << 20;

  void SetWeights(std::vector<float> log_weights, size_t symbols);
  // Where the weight of rewriting `from` as `to` is kept; 0 stands for nothing. Large vocabularies
  // share places.
  size_t Place(Symbol from, Symbol to) const {
    return (Vocabulary::Known(from) * stride_ + Vocabulary::Known(to)) % kMaxPlaces;
  }
  // Forward-backward under weight(place), in the scratch space `grid`. Calls visit(i, j, move,
  // place, posterior) for each edit that starts after x[0, i) and y[0, j).
  template <typename Weight, typename Visit>
  void ForEachEdit(WordPair pair, Weight weight, EditLattice& grid, Visit visit) const;

  size_t stride_;
  std::vector<float> log_weights_, probabilities_;
  double copy_rate_ = 1;  // The share of the training pairs' edits that are copies.
};

}  // namespace stringbp::edit
