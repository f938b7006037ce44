// A hash map from integers to places in an array, for inner loops: it clears in constant time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace stringbp {

class IndexMap {
 public:
  void Clear() {
    ++generation_;
    size_ = 0;
  }

  // The place of `key`. If it has none yet, it gets `place`.
  uint32_t Insert(uint64_t key, uint32_t place) {
    if (2 * size_ >= slots_.size()) Grow();
    Slot& slot = slots_[SlotOf(key)];
    if (slot.generation != generation_) {
      slot = {key, place, generation_};
      ++size_;
    }
    return slot.place;
  }

  // The place of `key`, or null if it has none.
  const uint32_t* Get(uint64_t key) const {
    if (size_ == 0) return nullptr;
    const Slot& slot = slots_[SlotOf(key)];
    return slot.generation == generation_ ? &slot.place : nullptr;
  }

 private:
  struct Slot {
    uint64_t key;
    uint32_t place, generation;
  };

  size_t SlotOf(uint64_t key) const {
    for (size_t i = key * 0x9e3779b97f4a7c15 >> 32;; ++i) {
      const Slot& slot = slots_[i &= slots_.size() - 1];
      if (slot.generation != generation_ || slot.key == key) return i;
    }
  }

  void Grow() {
    const size_t capacity = slots_.empty() ? 256 : 4 * slots_.size();
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(capacity))) {
      if (slot.generation == generation_) slots_[SlotOf(slot.key)] = slot;
    }
  }

  std::vector<Slot> slots_;
  size_t size_ = 0;
  uint32_t generation_ = 1;
};

}  // namespace stringbp
