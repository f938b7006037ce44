// Scratch space that a thread keeps between calls.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

namespace stringbp {

// Scratch space with a part for each length of prefix keeps this many, so that one long string does
// not slow the trimming after every later call.
inline constexpr size_t kRecycledLengths = 64;

// The memory that some vectors hold.
template <class... Vectors>
size_t Bytes(const Vectors&... vectors) {
  return ((vectors.capacity() * sizeof(vectors[0])) + ...);
}

// Borrows the thread's spare T, with whatever it last held, or makes a new one; so calls may nest.
// At the end it calls `Trim()`, which returns the bytes still held, and gives T back if they are
// few.
template <class T>
class Recycled {
 public:
  Recycled() : value_(std::move(Spare())) {
    if (!value_) value_ = std::make_unique<T>();
  }
  ~Recycled() {
    if (value_->Trim() <= kMaxBytes) Spare() = std::move(value_);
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
