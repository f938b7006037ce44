#include "edit/transducer/hidden_layer.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "base/random.h"
#include "base/simd.h"
#include "base/vectors.h"
#include "edit/data/hashing.h"
#include "edit/data/vocabulary.h"

namespace stringbp::edit {
namespace {

constexpr int kUnits = HiddenLayer::kUnits;
constexpr float kInputRange = 0.5, kOutputRange = 0.05;
constexpr float kInputRate = 0.1, kOutputRate = 0.04;
constexpr float kFirstSquares = 0.01;
constexpr uint32_t kDroppedOf256 = 51;
constexpr size_t kMaxWritten = 4;

// Calls visit(key) for the length and the first symbols of a written string. Saved weights depend
// on the keys.
template <typename Visit>
STRINGBP_INLINE inline void ForEachOutput(int target, StringView written, Visit visit) {
  const size_t length = std::min(written.size(), kMaxWritten);
  const uint64_t column = uint64_t(target + 1) << 33;
  visit(column | uint64_t{1} << 32 | length);
  for (size_t i = 0; i < length; ++i) visit(column | Vocabulary::Known(written[i]));
}

}  // namespace

uint32_t HiddenLayer::Require(uint64_t key, float range) {
  const uint32_t place = places_.Insert(key, keys_.size());
  if (place == keys_.size()) {
    Random random(Mix(seed_, key));
    for (float& unit : vectors_.emplace_back().units) unit = range * (2 * random.Uniform() - 1);
    keys_.push_back(key);
    squares_.push_back(kFirstSquares);
  }
  return place;
}

STRINGBP_VECTORIZED void HiddenLayer::Activate(const uint32_t* features, size_t count,
                                               uint64_t noise, Vector& active) const {
  Vector sum{};
  for (size_t i = 0; i < count; ++i) {
    if (const uint32_t* place = places_.Get(features[i]))
      AddTimes(1, vectors_[*place].units, sum.units);
  }
  const uint32_t seed = noise ? Scramble(noise) : 0, least = noise ? kDroppedOf256 : 0;
  const float scale = 256.0f / (256 - least);
#pragma omp simd
  for (int i = 0; i < kUnits; ++i) {
    const uint32_t spread = (seed + i) * 0x9E3779B1u, draw = (spread ^ spread >> 15) * 0x85EBCA6Bu;
    const float value = sum.units[i] * scale;
    active.units[i] = (value > 0) & (draw >> 24 >= least) ? value : 0;
  }
}

STRINGBP_VECTORIZED float HiddenLayer::Score(const Vector& active, int target,
                                             StringView written) const {
  float score = 0;
  ForEachOutput(target, written, [&](uint64_t key) STRINGBP_INLINE {
    if (const uint32_t* place = places_.Get(key))
      score += Dot(vectors_[*place].units, active.units);
  });
  return score;
}

STRINGBP_VECTORIZED void HiddenLayer::DescendOutput(const Vector& active, int target,
                                                    StringView written, float derivative,
                                                    Vector& by_unit) {
  const float square = derivative * derivative * Dot(active.units, active.units) / kUnits;
  ForEachOutput(target, written, [&](uint64_t key) STRINGBP_INLINE {
    const uint32_t place = Require(key, kOutputRange);
    auto& vector = vectors_[place].units;
    AddTimes(derivative, vector, by_unit.units);
    AddTimes(-kOutputRate * derivative / std::sqrt(squares_[place] += square), active.units,
             vector);
  });
}

STRINGBP_VECTORIZED void HiddenLayer::DescendInput(const uint32_t* features, size_t count,
                                                   const Vector& active, Vector& by_unit) {
#pragma omp simd
  for (int i = 0; i < kUnits; ++i) by_unit.units[i] *= active.units[i] > 0;
  const float square = Dot(by_unit.units, by_unit.units) / kUnits;
  for (size_t i = 0; i < count; ++i) {
    const uint32_t place = Require(features[i], kInputRange);
    AddTimes(-kInputRate / std::sqrt(squares_[place] += square), by_unit.units,
             vectors_[place].units);
  }
}

void HiddenLayer::Store(const std::vector<HiddenLayer>& layers, std::vector<uint64_t>& keys,
                        std::vector<float>& values) {
  for (const HiddenLayer& layer : layers) {
    keys.push_back(layer.keys_.size());
    keys.insert(keys.end(), layer.keys_.begin(), layer.keys_.end());
    for (const Vector& vector : layer.vectors_) {
      values.insert(values.end(), vector.units, vector.units + kUnits);
    }
  }
}

std::vector<HiddenLayer> HiddenLayer::Restore(const std::vector<uint64_t>& keys,
                                              const std::vector<float>& values) {
  std::vector<HiddenLayer> layers;
  size_t next_key = 0, next_value = 0;
  while (next_key < keys.size()) {
    const uint64_t count = keys[next_key++];
    if (count > keys.size() - next_key || count * kUnits > values.size() - next_value) break;
    HiddenLayer& layer = layers.emplace_back();
    for (size_t i = 0; i < count; ++i, next_value += kUnits) {
      const uint32_t place = layer.Require(keys[next_key++], 0);
      std::copy_n(&values[next_value], kUnits, layer.vectors_[place].units);
    }
  }
  if (next_key != keys.size() || next_value != values.size()) {
    throw InputError("the hidden layers' weights do not fit their keys");
  }
  return layers;
}

}  // namespace stringbp::edit
