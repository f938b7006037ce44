// A cheap hash of a sequence. Saved weights depend on it, so it must not change.
#pragma once

#include <cstdint>

namespace stringbp::edit {

inline uint64_t Mix(uint64_t hash, uint64_t value) {
  hash = (hash + value + 1) * 0x9E3779B97F4A7C15ULL;
  return hash ^ (hash >> 29);
}

inline uint64_t Mix(uint64_t hash, uint64_t first, uint64_t second) {
  return Mix(Mix(hash, first), second);
}

}  // namespace stringbp::edit
