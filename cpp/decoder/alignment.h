// The one alignment of each pair that the decoder learns from. It should cut all pairs alike:
// stems are copied, and affixes deleted and inserted whole even where their letters happen to
// match.
#pragma once

#include <optional>
#include <vector>

#include "edit/alignment/aligner.h"

namespace stringbp::decoder {

using edit::Edit;
using edit::WordPair;

// A stretch of the input that is read twice, as in reduplication. Usually it is empty.
struct Repeat {
  int begin = 0, end = 0;

  bool empty() const { return begin == end; }
  String AppliedTo(StringView input) const {
    return String(input.substr(0, end)).append(input.substr(begin));
  }
};

// The repeat that saves the most insertions and deletions, if any saves some. Ties go to the
// shortest, and then to the nearest to an end of the word. O(|x| |y|).
Repeat BestRepeat(StringView x, StringView y);

// A pair hidden Markov model (Durbin et al. 1998) whose deleted and inserted stretches have bigram
// models of their own. A common affix is then cheaper to write afresh than to copy in pieces.
class PairHmm {
 public:
  // Viterbi training, started from a memoryless edit distance. Symbols are below `symbols`.
  PairHmm(const std::vector<WordPair>& pairs, size_t symbols);
  // Restores a model from its `costs`.
  PairHmm(std::vector<float> costs, size_t symbols);

  // The cheapest alignment. O(|x| |y|).
  std::vector<Edit> Align(StringView x, StringView y) const;

  const std::vector<float>& costs() const { return costs_; }

 private:
  // The states, and the start or end of a pair.
  enum State { kMatch, kDeletion, kInsertion, kEdge, kStates };

  // Places in `costs_`. An emission is a matched pair of symbols, or a symbol after its neighbour.
  static size_t Transition(int from, int to) { return from * kStates + to; }
  size_t Emission(int state, Symbol first, Symbol second) const;
  size_t Size() const;
  void Estimate(const std::vector<WordPair>& pairs, const std::vector<std::vector<Edit>>& edits,
                const std::vector<bool>& is_replaced);

  size_t symbols_;
  std::vector<float> costs_;
};

}  // namespace stringbp::decoder
