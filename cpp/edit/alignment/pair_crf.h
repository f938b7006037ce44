// A conditional random field over the alignments of two words, as in CONTRAlign (Do, Gross and
// Batzoglou 2006). The score of a match comes from the two sounds, their neighbours, and how
// regularly they correspond in the data.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/index_map.h"
#include "base/strings.h"
#include "edit/alignment/match_lattice.h"

namespace stringbp::edit {

// What is known of a symbol. queries/alignment_weights.py names the values; 0 means "unknown".
struct Sound {
  uint8_t kind = 0, manner = 0, place = 0;
  uint32_t features = 0;  // A bit for each.
};

// What speaks for matching two symbols of two words.
struct Evidence {
  float posterior;   // Summed over the words' alignments.
  float score;       // Of this match alone.
  float similarity;  // The part of the score that does not depend on the context.
};

// For words x and y, the evidence on x[i] and y[j] is at [i * |y| + j].
using Comparison = std::vector<Evidence>;

class PairCrf {
 public:
  // The weights are kTables tables of kRows by kColumns, in the order of `Table` in pair_crf.cc.
  static constexpr int kTables = 12, kRows = 16, kColumns = 32;

  // A symbol in its word.
  struct Site : Sound {
    Symbol symbol;
    uint8_t before, after;  // The kinds of its neighbours.
    int vowels_before, vowels_after;
  };
  using Word = std::vector<Site>;

  PairCrf(std::unordered_map<Symbol, Sound> sounds, std::vector<double> weights);

  // Estimates which symbols correspond from rows of related words, by a few rounds of alignment and
  // counting over a sample of bounded size. This needs no features, so it serves any alphabet.
  void LearnCorrespondences(const std::vector<std::vector<String>>& rows);

  Word Describe(StringView word) const;

  // `prior`, unless empty, is added to the similarities. O(|x| |y|).
  Comparison Compare(const Word& x, const Word& y, const MatchMatrix& prior = {}) const;

  MatchExample Example(const Word& x, const Word& y, Matches truth) const;

 private:
  // Each calls visit(index of weight, value) for features of matching two sites.
  template <typename Visit>
  void ForEachSoundFeature(const Site& a, const Site& b, Visit visit) const;
  template <typename Visit>
  static void ForEachContextFeature(const Site& a, const Site& b, Visit visit);

  std::unordered_map<Symbol, Sound> sounds_;
  std::vector<double> weights_;
  // For each pair of symbols, the log of how much more often they are matched than by chance.
  IndexMap symbol_pairs_;
  std::vector<float> correspondences_;
};

}  // namespace stringbp::edit
