// Large arrays that are read at random.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <vector>

namespace stringbp {

// Asks for huge pages, where the system offers them, for memory that has yet to be written. With
// small pages, nearly every read of an array of many megabytes also misses the cache of address
// translations, and filling it takes a page fault every 4 KB.
inline void AdviseHugePages([[maybe_unused]] const void* memory, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr uintptr_t kPage = 1 << 21;
  const auto address = reinterpret_cast<uintptr_t>(memory);
  const uintptr_t begin = (address + kPage - 1) & -kPage, end = (address + bytes) & -kPage;
  if (begin < end) madvise(reinterpret_cast<void*>(begin), end - begin, MADV_HUGEPAGE);
#endif
}

template <typename T>
void ReserveHugePages(std::vector<T>& values, size_t count) {
  values.reserve(count);
  AdviseHugePages(values.data(), count * sizeof(T));
}

// `count` copies of `value`.
template <typename T>
std::vector<T> InHugePages(size_t count, T value) {
  std::vector<T> values;
  ReserveHugePages(values, count);
  values.assign(count, value);
  return values;
}

}  // namespace stringbp
