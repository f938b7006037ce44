// Appending in inner loops.
#pragma once

#include <vector>

namespace stringbp {

// Like push_back, but the item stays in registers. With push_back, GCC writes its fields to the
// stack and reads them back as one wide word, which stalls the processor.
template <class T>
[[gnu::always_inline]] inline T& Append(std::vector<T>& items, T item) {
  return items.emplace_back() = item;
}

}  // namespace stringbp
