// How well a string agrees with the outputs of some systems.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "base/strings.h"

namespace stringbp::combination {

// The cost of an output, given a hidden string, is a sum over the orders n = 1, 2, ... of
// order_weights[n - 1] times the output's n-grams that the string lacks, counted with repeats; plus
// `surplus` for each symbol by which the string is longer. N-grams see both ends of a string.
struct Costs {
  std::vector<double> order_weights;
  double surplus;
};

// A string that is edited in place, and its log weight: minus its weighted costs for some outputs.
class Agreement {
 public:
  // Starts with the empty string. `costs` must outlive this.
  Agreement(const Costs& costs, const std::vector<String>& outputs,
            const std::vector<double>& weights);

  StringView string() const { return StringView(padded_).substr(1, padded_.size() - 2); }
  double log_weight() const { return ngram_weight_ - Surplus(string().size()); }
  void Assign(StringView string) { Replace(0, this->string().size(), string); }

  // These take time proportional to the symbols that go and come, whatever the number of outputs.
  void Replace(size_t start, size_t length, StringView with);
  double LogWeightIfReplaced(size_t start, size_t length, StringView with);

 private:
  struct Ngram {
    std::vector<double> gains;  // From its first occurrence in the string, its second, and so on.
    size_t count = 0;
  };

  template <class Visit>
  void ForEachNgram(StringView text, size_t start, size_t length, Visit visit) const;
  double Recount(size_t start, size_t length, StringView with);
  double Surplus(size_t length) const;

  const Costs& costs_;
  std::vector<std::pair<size_t, double>> lengths_;  // Of the outputs, with their weights.
  std::unordered_map<uint64_t, Ngram> ngrams_;      // By a 64-bit hash.
  String padded_, window_;
  double ngram_weight_ = 0;
  std::vector<Ngram*> removed_, added_;  // By the last Recount.
};

}  // namespace stringbp::combination
