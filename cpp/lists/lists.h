// Operations on finite weighted sets of strings.
#pragma once

#include <cstdint>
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
StringList BestOfViews(const std::vector<StringView>& strings,
                       const std::vector<double>& log_weights, size_t k);

// Appends to lists[0] the strings of the other lists that it lacks, with weight 1. Returns the
// whole and the part that was added; or lists[0] itself and null if nothing was.
using Growth = std::pair<SharedList, SharedList>;
Growth Grow(const std::vector<SharedList>& lists);

// A hash table from strings to their first places. The strings must outlive it.
class StringPlaces {
 public:
  static constexpr uint32_t kNowhere = UINT32_MAX;

  // Appends the first place of each string to `firsts`, if that is given.
  explicit StringPlaces(std::vector<StringView> strings, std::vector<uint32_t>* firsts = nullptr);

  uint32_t Find(StringView string) const;

 private:
  struct Slot {
    uint32_t hash, place;
  };

  size_t SlotOf(StringView string, uint32_t hash) const;

  std::vector<StringView> strings_;
  std::vector<Slot> slots_;
};

// For each string, the place of the first that equals it.
std::vector<uint32_t> FirstPlaces(std::vector<StringView> strings);

// Finds the weights of strings in a list, in constant time each.
class StringIndex {
 public:
  // The list must outlive the index.
  explicit StringIndex(const StringList& list);
  StringIndex(std::vector<StringView> strings, std::vector<double> log_weights)
      : places_(std::move(strings)), log_weights_(std::move(log_weights)) {}

  double LogWeight(StringView string) const;
  std::vector<double> LogWeights(const StringList& candidates) const;

 private:
  StringPlaces places_;
  std::vector<double> log_weights_;
};

}  // namespace stringbp
