// The Dirichlet process over patterns, with its multinomial integrated out.
#pragma once

#include <cstdint>
#include <vector>

#include "base/random.h"
#include "patterns/corpus.h"

namespace stringbp::patterns {

// The base distribution gives longer patterns no mass.
inline constexpr int kMostWords = 12;

// A pattern is known by a 64-bit key: the sum over its elements k = 0, 1, ... of
// (ElementKey + kJoined if it is joined) * kRadix^k. So inserting an element takes constant time.
using Key = uint64_t;
inline constexpr Key kRadix = 0xd1342543de82ef95;
inline constexpr Key kJoined = 0xa0761d6478bd642f;

inline Key ElementKey(Word word, Word source = kNoWord) {
  return Scramble(uint64_t{static_cast<uint32_t>(source)} << 32 | static_cast<uint32_t>(word));
}
Key PatternKey(const Pattern& pattern);

class Restaurant {
 public:
  struct Entry {
    Key key = 0;  // 0 marks a free place.
    int32_t uses = 0;
    int32_t tally = -1;  // For the caller. An entry that has one is kept even with no uses.
  };

  // The base distribution draws a Poisson number of words, given that it is 1 to kMostWords; then
  // the words; then the number of gaps, and their places, uniformly.
  Restaurant(double concentration, double mean_words);

  double concentration() const { return concentration_; }
  int64_t customers() const { return customers_; }

  // The concentration times the base probability of one layout of `words` words in `runs`
  // unbroken stretches. Defined for up to kMostWords + 1 words.
  double Shape(int words, int runs) const { return shapes_[words][runs]; }

  // False for most keys without an entry. It reads one bit of an array that stays in the cache.
  bool MayHave(Key key) const {
    const uint64_t bit = key >> (shift_ - kFilterBits);
    return filter_[bit / 64] >> (bit % 64) & 1;
  }
  void Prefetch(Key key) const { __builtin_prefetch(&entries_[key >> shift_]); }
  int32_t Uses(Key key) const { return entries_[Place(key)].uses; }

  // Makes room for `count` calls of Find. Only this moves entries.
  void Reserve(size_t count);
  Entry& Find(Key key) {
    Entry& entry = entries_[Place(key)];
    if (entry.key != key) {
      entry.key = key;
      ++filled_;
      const uint64_t bit = key >> (shift_ - kFilterBits);
      filter_[bit / 64] |= uint64_t{1} << (bit % 64);
    }
    return entry;
  }
  void Seat(Entry& entry) { ++entry.uses, ++customers_; }
  void Unseat(Entry& entry) { --entry.uses, --customers_; }
  void UnseatAll();

 private:
  static constexpr int kFilterBits = 3;  // The filter has 2^3 bits for each place.

  size_t Place(Key key) const {
    size_t place = key >> shift_;
    while (entries_[place].key != key && entries_[place].key != 0) place = (place + 1) & mask_;
    return place;
  }

  double concentration_;
  double shapes_[kMostWords + 2][kMostWords + 2] = {};
  int64_t customers_ = 0;
  std::vector<Entry> entries_;
  std::vector<uint64_t> filter_;
  size_t filled_ = 0, mask_ = 0;
  int shift_ = 0;
};

}  // namespace stringbp::patterns
