// Sorting by the leading bytes of a key, for long arrays.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <vector>

namespace stringbp {
namespace radix_sort_internal {

template <typename T, typename Key, typename Less>
void Sort(T* items, T* spare, size_t count, int shift, Key key, Less less) {
  if (count <= 48 || shift < 0) return std::sort(items, items + count, less);
  const auto digit = [&](const T& item) { return key(item) >> shift & 255; };
  std::array<uint32_t, 257> ends{};
  for (size_t i = 0; i < count; ++i) ++ends[digit(spare[i] = items[i]) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  for (size_t i = 0; i < count; ++i) items[ends[digit(spare[i])]++] = spare[i];
  for (size_t value = 0, begin = 0; value < 256; begin = ends[value++]) {
    if (ends[value] > begin + 1)
      Sort(items + begin, spare, ends[value] - begin, shift - 8, key, less);
  }
}

}  // namespace radix_sort_internal

// Sorts by `less`, under which an item with a lesser 64-bit key(item) must come first.
template <typename T, typename Key, typename Less>
void RadixSort(std::vector<T>& items, Key key, Less less) {
  std::vector<T> spare(items.size());
  radix_sort_internal::Sort(items.data(), spare.data(), items.size(), 56, key, less);
}

}  // namespace stringbp
