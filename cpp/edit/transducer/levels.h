// Weights as small multiples of one step. A trained model keeps its table so, in a quarter of the
// memory, and most of its multiples are zero or nearly.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace stringbp::edit {

// Levels in a file.
struct PackedLevels {
  std::vector<uint64_t> bitmap;  // Which are not zero, from the lowest bit up.
  // Four bits for each of those, the low half of a byte first: its two's complement, or else zero
  // for the next of the `large` ones.
  std::vector<uint8_t> nibbles;
  std::vector<int8_t> large;
};

struct Levels {
  // Rounds each weight to the nearest multiple.
  static Levels Of(const std::vector<float>& weights);

  // The number of levels must be a multiple of 64.
  PackedLevels Pack() const;
  static Levels Unpack(const PackedLevels& packed, float step);

  std::vector<int8_t> values;
  float step = 0;
};

// The sums over some features of the weights at each offset from their places. Offsets are summed
// a block at a time, in about the time of one, and the rewrites of one position share few blocks.
class LevelSums {
 public:
  static constexpr uint32_t kBlock = 16;

  // A feature's place is its bits under `mask`. The table must hold each offset's whole block.
  LevelSums(const Levels& levels, const uint32_t* features, size_t count, uint32_t mask)
      : levels_(levels), features_(features), count_(count), mask_(mask) {}

  float At(uint32_t offset) {
    const uint32_t block = offset / kBlock, slot = block % kSlots;
    if (blocks_[slot] != block + 1) Sum(block * kBlock, sums_[slot]), blocks_[slot] = block + 1;
    return levels_.step * sums_[slot][offset % kBlock];
  }

 private:
  static constexpr int kSlots = 32;

  void Sum(uint32_t first, int32_t* sums) const;

  const Levels& levels_;
  const uint32_t* features_;
  size_t count_;
  uint32_t mask_;
  uint32_t blocks_[kSlots] = {};  // One more than the block whose sums each slot has; or 0.
  int32_t sums_[kSlots][kBlock];
};

}  // namespace stringbp::edit
