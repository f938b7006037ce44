// Hashes and random draws that are the same on every platform. Saved weights depend on Mix.
#pragma once

#include <cstdint>
#include <random>
#include <utility>
#include <vector>

namespace stringbp::edit {

inline uint64_t Mix(uint64_t hash, uint64_t value) {
  hash = (hash + value + 1) * 0x9E3779B97F4A7C15ULL;
  return hash ^ (hash >> 29);
}

inline uint64_t Mix(uint64_t hash, uint64_t first, uint64_t second) {
  return Mix(Mix(hash, first), second);
}

// The standard fixes this engine's output, but not that of its distributions or of std::shuffle.
using Random = std::mt19937_64;

inline double Uniform(Random& random) { return (random() >> 11) * 0x1p-53; }

template <typename T>
void Shuffle(std::vector<T>& items, Random& random) {
  for (size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[random() % i]);
}

}  // namespace stringbp::edit
