// Ways into a machine's unordered arcs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "automata/machine.h"

namespace stringbp {

// Numbers the symbols of one tape from 1, in the order of their text; epsilon is 0. Whatever is
// ordered by these numbers does not depend on the order in which tokens were first seen.
class SymbolIndex {
 public:
  static constexpr int32_t kUnknown = -1;

  SymbolIndex(const Machine& machine, Side side);

  int32_t size() const { return symbols_.size(); }
  Symbol symbol(int32_t id) const { return symbols_[id]; }
  int32_t Find(Symbol symbol) const {
    if (symbol == kEpsilon) return 0;
    return symbol - lowest_ < ids_.size() ? ids_[symbol - lowest_] : kUnknown;
  }

 private:
  String symbols_;
  Symbol lowest_ = 0;
  std::vector<int32_t> ids_;
};

// The numbers 0 to n - 1, sorted into groups.
struct Groups {
  struct Range {
    const uint32_t *first, *last;
    const uint32_t* begin() const { return first; }
    const uint32_t* end() const { return last; }
    size_t size() const { return last - first; }
    // For a group in increasing order, as GroupBy leaves it.
    size_t PlaceOf(uint32_t item) const { return std::lower_bound(first, last, item) - first; }
  };

  std::vector<uint32_t> items;
  std::vector<uint32_t> starts;  // Of each group, and then the end of the last.

  size_t size() const { return starts.size() - 1; }
  Range operator[](size_t key) const {
    return {items.data() + starts[key], items.data() + starts[key + 1]};
  }
};

// A stable counting sort by keys below `num_keys`.
template <class KeyOf>
Groups GroupBy(size_t count, size_t num_keys, KeyOf key_of) {
  Groups groups{std::vector<uint32_t>(count), std::vector<uint32_t>(num_keys + 1)};
  for (size_t item = 0; item < count; ++item) ++groups.starts[key_of(item) + 1];
  std::partial_sum(groups.starts.begin(), groups.starts.end(), groups.starts.begin());
  std::vector<uint32_t> next = groups.starts;
  for (size_t item = 0; item < count; ++item) groups.items[next[key_of(item)]++] = item;
  return groups;
}

// The states of each component.
Groups Members(const std::vector<int32_t>& component_of);

// The arcs that leave each state, in the machine's order.
Groups ArcsBySource(const Machine& machine);

// The same, but ordered by their numbers in `symbols`, among which unknown symbols come first.
Groups ArcsBySource(const Machine& machine, Side side, const SymbolIndex& symbols);

}  // namespace stringbp
