#include "edit/transducer/levels.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/errors.h"
#include "base/huge_pages.h"
#include "base/simd.h"

namespace stringbp::edit {
namespace {

// In nats. A score sums about a hundred weights, whose rounding errors then come to under a tenth.
// The step is larger only if the largest weight needs that.
constexpr float kLeastStep = 1.0f / 32;
constexpr int kMaxLevel = 127;

}  // namespace

Levels Levels::Of(const std::vector<float>& weights) {
  float largest = 0;
  for (const float weight : weights) largest = std::max(largest, std::abs(weight));
  Levels levels{InHugePages<int8_t>(weights.size(), 0), std::max(kLeastStep, largest / kMaxLevel)};
  const float inverse = 1 / levels.step;
  std::transform(weights.begin(), weights.end(), levels.values.begin(),
                 [=](float weight) { return int(weight * inverse + std::copysign(0.5f, weight)); });
  return levels;
}

PackedLevels Levels::Pack() const {
  PackedLevels packed{std::vector<uint64_t>(values.size() / 64), {}, {}};
  size_t count = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const int level = values[i];
    if (level == 0) continue;
    packed.bitmap[i / 64] |= uint64_t{1} << i % 64;
    if (count % 2 == 0) packed.nibbles.push_back(0);
    if (level >= -8 && level < 8) {
      packed.nibbles.back() |= (level & 15) << 4 * (count % 2);
    } else {
      packed.large.push_back(level);
    }
    ++count;
  }
  return packed;
}

Levels Levels::Unpack(const PackedLevels& packed, float step) {
  const InputError damaged("the weights do not fit their places");
  if (!(step > 0 && step < 1e6)) throw InputError("the weights' step is out of range");
  Levels levels{InHugePages<int8_t>(64 * packed.bitmap.size(), 0), step};
  int8_t* values = levels.values.data();
  const uint8_t* nibbles = packed.nibbles.data();
  const size_t most = 2 * packed.nibbles.size();
  size_t count = 0, large = 0;
  for (const uint64_t word : packed.bitmap) {
    for (uint64_t bits = word; bits; bits &= bits - 1, ++count) {
      if (count == most) throw damaged;
      int level = ((nibbles[count / 2] >> 4 * (count % 2) & 15) ^ 8) - 8;
      if (level == 0) {
        if (large == packed.large.size()) throw damaged;
        level = packed.large[large++];
      }
      values[__builtin_ctzll(bits)] = level;
    }
    values += 64;
  }
  if (count + 1 < most || large != packed.large.size()) throw damaged;
  return levels;
}

STRINGBP_VECTORIZED void LevelSums::Sum(uint32_t first, int32_t* sums) const {
  using Bytes = int8_t __attribute__((vector_size(kBlock)));
  using Shorts = int16_t __attribute__((vector_size(2 * kBlock)));
  constexpr size_t kWithoutOverflow = 256;
  const int8_t* const table = levels_.values.data() + first;
  std::fill_n(sums, kBlock, 0);
  for (size_t begin = 0; begin < count_; begin += kWithoutOverflow) {
    Shorts narrow{};
    for (size_t i = begin; i < std::min(count_, begin + kWithoutOverflow); ++i) {
      Bytes levels;
      std::memcpy(&levels, table + (features_[i] & mask_), kBlock);
      narrow += __builtin_convertvector(levels, Shorts);
    }
    for (uint32_t j = 0; j < kBlock; ++j) sums[j] += narrow[j];
  }
}

}  // namespace stringbp::edit
