#include "automata/index.h"

#include <algorithm>

namespace stringbp {

SymbolIndex::SymbolIndex(const Machine& machine, Side side) : symbols_(Labels(machine, side)) {
  if (!symbols_.empty()) {
    lowest_ = symbols_.front();
    ids_.resize(symbols_.back() - lowest_ + 1, kUnknown);
  }
  std::sort(symbols_.begin(), symbols_.end(), SymbolLess);
  symbols_.insert(symbols_.begin(), kEpsilon);
  for (int32_t id = 1; id < size(); ++id) ids_[symbols_[id] - lowest_] = id;
}

Groups Members(const std::vector<int32_t>& component_of) {
  const int32_t last = *std::max_element(component_of.begin(), component_of.end());
  return GroupBy(component_of.size(), last + 1, [&](size_t state) { return component_of[state]; });
}

Groups ArcsBySource(const Machine& machine) {
  return GroupBy(machine.arcs.size(), machine.num_states(),
                 [&](size_t arc) { return machine.arcs[arc].source; });
}

Groups ArcsBySource(const Machine& machine, Side side, const SymbolIndex& symbols) {
  const auto key_of = [&](size_t arc) { return symbols.Find(machine.arcs[arc].*side) + 1; };
  const auto by_key = [&](size_t a, size_t b) { return key_of(a) < key_of(b); };
  Groups groups = ArcsBySource(machine);
  for (size_t state = 0; state < groups.size(); ++state) {
    const size_t count = groups[state].size();
    const auto first = groups.items.begin() + groups.starts[state], last = first + count;
    if (std::is_sorted(first, last, by_key)) continue;
    if (count < std::max<size_t>(symbols.size(), 64)) {
      std::stable_sort(first, last, by_key);
      continue;
    }
    Groups sorted = GroupBy(count, symbols.size() + 1, [&](size_t i) { return key_of(first[i]); });
    for (uint32_t& item : sorted.items) item = first[item];
    std::copy(sorted.items.begin(), sorted.items.end(), first);
  }
  return groups;
}

}  // namespace stringbp
