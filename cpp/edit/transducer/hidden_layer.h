// One layer of rectified units that scores what a position writes. Unlike a feature's own weight,
// it carries what it learns of one symbol or rewrite over to those that behave alike.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/index_map.h"
#include "base/strings.h"

namespace stringbp::edit {

// Each feature has a vector, and the units are the positive part of their sum. So has each symbol
// and each length of a written string, whose score is the product of their sum with the units.
class HiddenLayer {
 public:
  static constexpr int kUnits = 64;

  struct alignas(64) Vector {
    float units[kUnits];
  };

  // Vectors start at random, once learning first meets them. Until then they count as zero.
  explicit HiddenLayer(uint64_t seed = 0) : seed_(seed) {}

  // Unless `noise` is 0, it seeds a dropout of units.
  void Activate(const uint32_t* features, size_t count, uint64_t noise, Vector& active) const;
  float Score(const Vector& active, int target, StringView written) const;

  // An AdaGrad step in two halves. The first takes the loss's `derivative` by one score, and adds
  // to its derivatives `by_unit`. The second takes their sum over the position's scores.
  void DescendOutput(const Vector& active, int target, StringView written, float derivative,
                     Vector& by_unit);
  void DescendInput(const uint32_t* features, size_t count, const Vector& active, Vector& by_unit);

  // For each layer, the number of its vectors and then their keys; and the vectors end to end.
  static void Store(const std::vector<HiddenLayer>& layers, std::vector<uint64_t>& keys,
                    std::vector<float>& values);
  static std::vector<HiddenLayer> Restore(const std::vector<uint64_t>& keys,
                                          const std::vector<float>& values);

 private:
  // The place of a key's vector, which starts within `range` of zero if it is new.
  uint32_t Require(uint64_t key, float range);

  uint64_t seed_;
  IndexMap places_;
  std::vector<uint64_t> keys_;
  std::vector<Vector> vectors_;
  std::vector<float> squares_;  // Of each vector's derivatives so far, as a mean over units.
};

}  // namespace stringbp::edit
