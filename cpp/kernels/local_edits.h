// A stochastic edit distance p(output | input) whose edits depend on the neighbouring input symbols
// (Ristad and Yianilos 1998; with context, Cotterell, Peng and Eisner 2014).
//
// Before each input symbol it may insert any number of symbols, and then deletes that symbol or
// writes one in its place. After the last it may insert, and then stops. Probabilities are smoothed
// relative frequencies, so it is quick to refit and too small to learn single words by heart.
#pragma once

#include <array>
#include <vector>

#include "automata/machine.h"
#include "base/index_map.h"

namespace stringbp {

// Immutable, and safe to share between threads.
class LocalEditModel {
 public:
  // Untrained, it mostly copies, and otherwise writes any of the `outputs` alike.
  LocalEditModel(String inputs, String outputs);

  // One step of EM over the alignments of weighted pairs.
  LocalEditModel Refit(const std::vector<String>& inputs, const std::vector<String>& outputs,
                       const std::vector<double>& weights) const;

  // Summed over alignments. O(|input| * |output|).
  double LogProbability(StringView input, StringView output) const;

  // The model with its contexts averaged out, as a transducer of one state.
  Machine WithoutContext() const;

 private:
  class Alignments;
  enum Kind { kReplace, kInsert };
  // Replacing a symbol with epsilon deletes it, or stops at the end of the input.
  struct Edit {
    Kind kind;
    Symbol symbol;
  };
  // Hashes of a symbol alone, with the one before it, with the one after it, and with both.
  using Contexts = std::array<uint64_t, 4>;

  double Count(uint64_t key) const;
  void AddCount(uint64_t context, Edit edit, double count);
  // The probability of an edit given only the symbol at hand, which is epsilon at the end.
  double Probability(Symbol here, Edit edit) const;
  // The relative frequency in a context, smoothed towards `prior` by `strength` observations.
  double Smoothed(uint64_t context, Edit edit, double prior, double strength) const;

  String inputs_, outputs_;  // The second is sorted.
  IndexMap places_;          // In counts_, of each context and each edit in a context.
  std::vector<double> counts_;
};

}  // namespace stringbp
