// Operations on finite weighted sets of strings.
#pragma once

#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/strings.h"

namespace stringbp {

using SharedList = std::shared_ptr<StringList>;

// Adds up the weights of equal strings, which keep the place of the first.
StringList MergeDuplicates(const StringList& list);

// The strings of both, each with the sum of its weights.
StringList Sum(StringList first, const StringList& second);

// The k heaviest strings of non-zero weight, best first, ties in the order of TextLess.
StringList Best(const StringList& list, size_t k);

// Appends to lists[0] the strings of the other lists that it lacks, with weight 1. Returns the
// whole and the part that was added; or lists[0] itself and null if nothing was.
using Growth = std::pair<SharedList, SharedList>;
Growth Grow(const std::vector<SharedList>& lists);

// Finds the weights of strings in a list, in constant time each.
class StringIndex {
 public:
  // The list must outlive the index.
  explicit StringIndex(const StringList& list);

  double LogWeight(StringView string) const;
  std::vector<double> LogWeights(const StringList& candidates) const;

 private:
  std::unordered_map<StringView, double> log_weights_;
};

}  // namespace stringbp
