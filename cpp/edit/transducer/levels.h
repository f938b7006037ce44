// Weights as small multiples of one step. A trained model keeps its table so, in a quarter of the
// memory, and most of its multiples are zero or nearly.
#pragma once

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

}  // namespace stringbp::edit
