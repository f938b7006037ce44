// Scratch space that a thread keeps between calls.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

namespace stringbp {

// The memory that some vectors hold.
template <class... Vectors>
size_t Bytes(const Vectors&... vectors) {
  return ((vectors.capacity() * sizeof(vectors[0])) + ...);
}

// Borrows the thread's spare T, with whatever it last held, or makes a new one. It gives that back
// at the end, unless its `bytes()` have grown large. So calls may nest.
template <class T>
class Recycled {
 public:
  Recycled() : value_(std::move(Spare())) {
    if (!value_) value_ = std::make_unique<T>();
  }
  ~Recycled() {
    if (value_->bytes() <= kMaxBytes) Spare() = std::move(value_);
  }

  T* operator->() const { return value_.get(); }

 private:
  static constexpr size_t kMaxBytes = 8 << 20;

  static std::unique_ptr<T>& Spare() {
    thread_local std::unique_ptr<T> spare;
    return spare;
  }

  std::unique_ptr<T> value_;
};

}  // namespace stringbp
