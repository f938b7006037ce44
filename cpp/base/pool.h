// Memory for many arrays that are all freed together.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <vector>

#include "base/huge_pages.h"

namespace stringbp {

// Its blocks double in size, so a small pool is cheap and a large one lies in huge pages.
template <class T>
class Pool {
  static_assert(std::is_trivial_v<T>);

 public:
  // Room for `count` items, which are not initialized and never move.
  T* Allocate(size_t count) {
    if (count > room_) {
      room_ = std::max(count, std::min(capacity_ + kLeastBlock, kLargestBlock));
      next_ = blocks_.emplace_back(new T[room_]).get();
      AdviseHugePages(next_, room_ * sizeof(T));
      capacity_ += room_;
    }
    room_ -= count;
    next_ += count;
    return next_ - count;
  }

 private:
  static constexpr size_t kLeastBlock = 1024 / sizeof(T), kLargestBlock = (16 << 20) / sizeof(T);

  std::vector<std::unique_ptr<T[]>> blocks_;
  T* next_ = nullptr;
  size_t room_ = 0, capacity_ = 0;
};

}  // namespace stringbp
