// Hashes and random draws that are the same on every platform.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace stringbp {

inline constexpr uint64_t kGoldenGamma = 0x9e3779b97f4a7c15;

// A bijection in which every bit of the result depends on every bit of `x`.
inline uint64_t Scramble(uint64_t x) {
  x += kGoldenGamma;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

// SplitMix64. Seeding is free, so each small piece of work can have a stream of its own.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(Scramble(seed)) {}

  uint64_t Next() { return Scramble(state_ += kGoldenGamma); }
  double Uniform() { return (Next() >> 11) * 0x1p-53; }

  template <class T>
  void Shuffle(std::vector<T>& items) {
    for (size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[Next() % i]);
  }

 private:
  uint64_t state_;
};

}  // namespace stringbp
