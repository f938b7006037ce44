#include "patterns/restaurant.h"

#include <algorithm>

namespace stringbp::patterns {

Key PatternKey(const Pattern& pattern) {
  Key key = 0, power = 1;
  for (const Element& element : pattern) {
    key += power * (ElementKey(element.word, element.source) + element.joined * kJoined);
    power *= kRadix;
  }
  return key;
}

Restaurant::Restaurant(double concentration, double mean_words) : concentration_(concentration) {
  double poisson[kMostWords + 1] = {1}, total = 0;
  for (int words = 1; words <= kMostWords; ++words) {
    total += poisson[words] = poisson[words - 1] * mean_words / words;
  }
  for (int words = 1; words <= kMostWords; ++words) {
    double layouts = 1;  // (words - 1) choose (runs - 1)
    for (int runs = 1; runs <= words; ++runs) {
      shapes_[words][runs] = concentration * poisson[words] / total / words / layouts;
      layouts = layouts * (words - runs) / runs;
    }
  }
}

void Restaurant::Reserve(size_t count) {
  if (2 * (filled_ + count) < entries_.size()) return;
  std::vector<Entry> kept;
  std::copy_if(entries_.begin(), entries_.end(), std::back_inserter(kept),
               [](const Entry& entry) { return entry.uses > 0 || entry.tally >= 0; });
  int bits = 8;
  while (size_t{1} << bits < 3 * (kept.size() + count)) ++bits;
  entries_.assign(size_t{1} << bits, {});
  filter_.assign((entries_.size() << kFilterBits) / 64, 0);
  filled_ = 0;
  mask_ = entries_.size() - 1;
  shift_ = 64 - bits;
  for (const Entry& entry : kept) Find(entry.key) = entry;
}

void Restaurant::UnseatAll() {
  for (Entry& entry : entries_) entry.uses = 0;
  customers_ = 0;
}

}  // namespace stringbp::patterns
