// A stochastic edit distance p(output | input) whose edits depend on the neighbouring input symbols
// (Ristad and Yianilos 1998; with context, Cotterell, Peng and Eisner 2014).
//
// Before each input symbol it may insert any number of symbols, and then deletes that symbol or
// writes one in its place. After the last it may insert, and then stops. The symbols to the left
// and right are taken for independent evidence of the edit, as in naive Bayes.
//
// It is made for EM with hidden inputs. Probabilities are smoothed relative frequencies, so it is
// quick to refit. An output is always scored without the counts that it contributed itself, so a
// wrong guess at its input cannot confirm itself.
#pragma once

#include <unordered_map>
#include <vector>

#include "automata/machine.h"
#include "base/index_map.h"

namespace stringbp {

// An insertion, or a replacement of the input symbol at hand. Replacing it with epsilon deletes it,
// or stops at the end of the input.
struct LocalEdit {
  bool inserts;
  Symbol symbol;
};

// How often each edit was made in each context, which is a hash.
class EditCounts {
 public:
  struct Entry {
    uint64_t context;
    LocalEdit edit;
    double count;
  };

  void Add(const Entry& entry);
  void Clear();

  double Count(uint64_t context, LocalEdit edit) const;
  double Total(uint64_t context) const;
  const std::vector<Entry>& entries() const { return entries_; }
  // The places in entries() of the edits in one context.
  const std::vector<uint32_t>& PlacesIn(uint64_t context) const;

 private:
  IndexMap entry_places_, context_places_;
  std::vector<Entry> entries_;
  std::vector<double> totals_;
  std::vector<std::vector<uint32_t>> members_;  // Longer than totals_ after Clear.
};

// Immutable, and safe to share between threads.
class LocalEditModel {
 public:
  // Untrained, it mostly copies, and otherwise writes any of the `outputs` alike.
  LocalEditModel(String inputs, String outputs);

  // One step of EM over the alignments of weighted pairs.
  LocalEditModel Refit(const std::vector<String>& inputs, const std::vector<String>& outputs,
                       const std::vector<double>& weights) const;

  // For each input, summed over alignments, in time proportional to the product of their lengths.
  std::vector<double> LogProbabilities(const std::vector<String>& inputs,
                                       const String& output) const;

  // The model with its contexts averaged out, as a transducer of one state. Its deletions are
  // scaled down if need be, so that the inputs for an output have a finite total weight.
  Machine WithoutContext() const;

 private:
  class View;
  class Alignments;

  String inputs_, outputs_;  // The second is sorted.
  EditCounts counts_;
  std::unordered_map<String, std::vector<EditCounts::Entry>> counts_by_output_;
};

}  // namespace stringbp
