// Vector arithmetic: on rows of doubles whose width is a whole number of vectors, and on short
// arrays of floats.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <new>
#include <vector>

#include "base/log_math.h"

// Inlines a helper into each instruction set's copy of its STRINGBP_VECTORIZED caller.
#define STRINGBP_INLINE __attribute__((always_inline))

namespace stringbp {

inline constexpr size_t kLanes = 8;

inline size_t PaddedWidth(size_t width) { return (width + kLanes - 1) / kLanes * kLanes; }

template <class T>
struct VectorAligned {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{kLanes * sizeof(double)};

  VectorAligned() = default;
  template <class U>
  VectorAligned(const VectorAligned<U>&) {}
  T* allocate(size_t n) { return static_cast<T*>(::operator new(n * sizeof(T), kAlignment)); }
  void deallocate(T* values, size_t) { ::operator delete(values, kAlignment); }
  bool operator==(const VectorAligned&) const { return true; }
  bool operator!=(const VectorAligned&) const { return false; }
};

using Doubles = std::vector<double, VectorAligned<double>>;

// A matrix with padded, aligned rows. It keeps its memory when it shrinks.
class Rows {
 public:
  Rows() = default;
  Rows(size_t count, size_t width, double value) { Reset(count, width, value); }

  // Leaves the values unspecified.
  void Reshape(size_t count, size_t width) {
    width_ = PaddedWidth(width);
    if (values_.size() < count * width_) values_.resize(count * width_);
  }
  void Reset(size_t count, size_t width, double value) {
    Reshape(count, width);
    std::fill_n(values_.begin(), count * width_, value);
  }

  size_t width() const { return width_; }
  double* operator[](size_t row) { return values_.data() + row * width_; }
  const double* operator[](size_t row) const { return values_.data() + row * width_; }

 private:
  Doubles values_;
  size_t width_ = 0;
};

// Calls visit(i) for each place in a row, a vector at a time. The calls must be independent.
template <class Visit>
STRINGBP_INLINE inline void ForRow(size_t width, Visit visit) {
  for (size_t block = 0; block < width; block += kLanes) {
#pragma omp simd
    for (size_t lane = 0; lane < kLanes; ++lane) visit(block + lane);
  }
}

template <class Combine>
STRINGBP_INLINE inline double Reduce(const double* row, size_t width, Combine combine) {
  double lanes[kLanes];
  std::copy_n(row, kLanes, lanes);
  for (size_t block = kLanes; block < width; block += kLanes) {
    ForRow(kLanes, [&](size_t i) { lanes[i] = combine(lanes[i], row[block + i]); });
  }
  return combine(combine(combine(lanes[0], lanes[4]), combine(lanes[1], lanes[5])),
                 combine(combine(lanes[2], lanes[6]), combine(lanes[3], lanes[7])));
}

inline constexpr auto kLarger = [](double a, double b) { return a < b ? b : a; };

STRINGBP_INLINE inline double RowMax(const double* row, size_t width) {
  return Reduce(row, width, kLarger);
}

STRINGBP_INLINE inline double RowSum(const double* row, size_t width) {
  return Reduce(row, width, [](double a, double b) { return a + b; });
}

// Adding this number and then subtracting it rounds to a whole number.
inline constexpr double kWholeRounder = 0x1.8p52;

// exp(x) for x <= 0, to about 14 digits, and exactly 0 below -700. Unlike std::exp, it vectorizes.
STRINGBP_INLINE inline double Exp(double x) {
  constexpr double kLog2 = 0.6931471805599453;
  const double shifted = x * (1 / kLog2) + kWholeRounder;
  const double rest = x - (shifted - kWholeRounder) * kLog2;
  double series = 0, coefficient = 1.0 / 39916800;  // One over 11 factorial.
#pragma GCC unroll 12
  for (int power = 11; power >= 0; coefficient *= power--) series = series * rest + coefficient;
  uint64_t bits, exponent;
  std::memcpy(&bits, &series, sizeof bits);
  std::memcpy(&exponent, &shifted, sizeof exponent);
  bits = (bits + (exponent << 52)) & -uint64_t(x > -700);
  std::memcpy(&series, &bits, sizeof bits);
  return series;
}

// Rounds terms to a grid so coarse that any sum of them within a bound is exact. Such a sum does
// not depend on the order of its terms, nor therefore on how threads shared them out.
class ExactGrid {
 public:
  explicit ExactGrid(double bound = 1)
      : rounder_(std::ldexp(3.0, std::ilogb(std::max(bound, 1e-300)) + 2)) {}
  STRINGBP_INLINE double operator()(double term) const { return term + rounder_ - rounder_; }

 private:
  double rounder_;
};

// out[j] = fold(out[j], factor(i), row(i)[j]) for each i below count. Up to `kVectors` vectors of
// `out` stay in registers while the rows go by.
template <size_t kVectors = 8, class Factor, class Row, class Fold>
STRINGBP_INLINE inline void FoldRows(size_t count, Factor factor, Row row, Fold fold, size_t width,
                                     double* out, size_t begin = 0) {
  constexpr size_t kBlock = kVectors * kLanes;
  for (; begin + kBlock <= width; begin += kBlock) {
    double held[kBlock];
    std::memcpy(held, out + begin, sizeof held);
    for (size_t i = 0; i < count; ++i) {
      const double x = factor(i), *values = row(i) + begin;
#pragma GCC unroll 8
      for (size_t vector = 0; vector < kBlock; vector += kLanes) {
#pragma omp simd
        for (size_t j = vector; j < vector + kLanes; ++j) held[j] = fold(held[j], x, values[j]);
      }
    }
    std::memcpy(out + begin, held, sizeof held);
  }
  if constexpr (kVectors > 1) FoldRows<kVectors - 1>(count, factor, row, fold, width, out, begin);
}

inline constexpr auto kSumProduct = [](double sum, double a, double b) { return sum + a * b; };

// The inner product of two arrays whose size is a multiple of 16.
template <size_t kSize>
STRINGBP_INLINE inline float Dot(const float (&a)[kSize], const float (&b)[kSize]) {
  static_assert(kSize % 16 == 0);
  float sixteen[16] = {}, four[4];  // A compiler may not reorder one long sum.
#pragma GCC unroll 8
  for (size_t block = 0; block < kSize; block += 16) {
#pragma omp simd
    for (size_t i = 0; i < 16; ++i) sixteen[i] += a[block + i] * b[block + i];
  }
#pragma omp simd
  for (size_t i = 0; i < 4; ++i)
    four[i] = (sixteen[i] + sixteen[i + 4]) + (sixteen[i + 8] + sixteen[i + 12]);
  return (four[0] + four[2]) + (four[1] + four[3]);
}

// sum += scale * term.
template <size_t kSize>
STRINGBP_INLINE inline void AddTimes(float scale, const float (&term)[kSize], float (&sum)[kSize]) {
#pragma omp simd
  for (size_t i = 0; i < kSize; ++i) sum[i] += scale * term[i];
}

// out += x * matrix, where x has `count` elements `stride` apart.
void AddProduct(const double* x, size_t stride, size_t count, const double* matrix, size_t width,
                double* out);

// The same with max in place of +, and + in place of *.
void MaxPlusProduct(const double* x, size_t count, const double* matrix, size_t width, double* out);

// Sets `out` to exp(row - peak), and returns the peak: the row's largest element.
double ScaledExp(const double* row, size_t width, double* out);

}  // namespace stringbp
