// Large arrays that are read at random.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <vector>

namespace stringbp {

// `count` copies of `value`, in huge pages where the system offers them. With small pages, nearly
// every read of an array of many megabytes also misses the cache of address translations.
template <typename T>
std::vector<T> InHugePages(size_t count, T value) {
  std::vector<T> values;
  values.reserve(count);
#ifdef MADV_HUGEPAGE
  constexpr uintptr_t kPage = 1 << 21;
  const auto address = reinterpret_cast<uintptr_t>(values.data());
  const uintptr_t begin = (address + kPage - 1) & -kPage,
                  end = (address + count * sizeof(T)) & -kPage;
  if (begin < end) madvise(reinterpret_cast<void*>(begin), end - begin, MADV_HUGEPAGE);
#endif
  values.assign(count, value);
  return values;
}

}  // namespace stringbp
