// Numbers keys from 0 in the order in which they first come. Unlike IndexMap, it does not branch on
// whether a key is new, for loops in which that is a coin toss. It clears in constant time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace stringbp {

class Numbering {
 public:
  void Clear() { first_ = next_; }

  // Makes room for this many keys in all. Number does not.
  void Reserve(size_t count) {
    if (count * kSlotsPerKey > slots_.size()) Grow(count);
  }

  uint32_t Number(uint64_t key) {
    Slot& slot = SlotOf(key);
    const bool is_new = slot.stamp < first_;
    const uint64_t stamp = is_new ? next_ : slot.stamp;
    slot = {key, stamp};
    next_ += is_new;
    return stamp - first_;
  }

 private:
  static constexpr size_t kSlotsPerKey = 2;

  // A slot is free if its stamp is below `first_`.
  struct Slot {
    uint64_t key, stamp;
  };

  Slot& SlotOf(uint64_t key) {
    for (size_t i = key * 0x9e3779b97f4a7c15 >> 32;; ++i) {
      Slot& slot = slots_[i &= slots_.size() - 1];
      const uint64_t clash = (slot.key ^ key) & -uint64_t{slot.stamp >= first_};
      if (clash == 0) return slot;
    }
  }

  [[gnu::noinline]] void Grow(size_t count) {
    size_t size = 64;
    while (size < 2 * kSlotsPerKey * count) size *= 2;
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(size))) {
      if (slot.stamp >= first_) SlotOf(slot.key) = slot;
    }
  }

  std::vector<Slot> slots_;
  uint64_t first_ = 1, next_ = 1;
};

}  // namespace stringbp
