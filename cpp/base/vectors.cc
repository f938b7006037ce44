#include "base/vectors.h"

#include "base/simd.h"

namespace stringbp {
namespace {

// A row of few vectors would wait for each sum in turn. So this keeps two sets of sums, one for the
// even rows of the matrix and one for the odd.
template <size_t kWidth>
STRINGBP_INLINE inline void AddNarrowProduct(const double* x, size_t stride, size_t count,
                                             const double* matrix, double* out) {
  double even[kWidth] = {}, odd[kWidth] = {};
  const auto add = [=](size_t i, double* sums) STRINGBP_INLINE {
    const double factor = x[i * stride], *row = matrix + i * kWidth;
#pragma GCC unroll 4
    for (size_t vector = 0; vector < kWidth; vector += kLanes) {
#pragma omp simd
      for (size_t j = vector; j < vector + kLanes; ++j) sums[j] += factor * row[j];
    }
  };
  for (size_t i = 0; i + 1 < count; i += 2) add(i, even), add(i + 1, odd);
  if (count % 2) add(count - 1, even);
#pragma GCC unroll 4
  for (size_t vector = 0; vector < kWidth; vector += kLanes) {
#pragma omp simd
    for (size_t j = vector; j < vector + kLanes; ++j) out[j] += even[j] + odd[j];
  }
}

}  // namespace

STRINGBP_VECTORIZED void AddProduct(const double* x, size_t stride, size_t count,
                                    const double* matrix, size_t width, double* out) {
  if (width == 2 * kLanes) return AddNarrowProduct<2 * kLanes>(x, stride, count, matrix, out);
  if (width == 3 * kLanes) return AddNarrowProduct<3 * kLanes>(x, stride, count, matrix, out);
  FoldRows(
      count, [=](size_t i) { return x[i * stride]; }, [=](size_t i) { return matrix + i * width; },
      kSumProduct, width, out);
}

STRINGBP_VECTORIZED void MaxPlusProduct(const double* x, size_t count, const double* matrix,
                                        size_t width, double* out) {
  FoldRows(
      count, [=](size_t i) { return x[i]; }, [=](size_t i) { return matrix + i * width; },
      [](double best, double a, double b) { return kLarger(best, a + b); }, width, out);
}

STRINGBP_VECTORIZED double ScaledExp(const double* row, size_t width, double* out) {
  const double peak = RowMax(row, width);
  ForRow(width, [=](size_t i) STRINGBP_INLINE { out[i] = Exp(row[i] - peak); });
  return peak;
}

}  // namespace stringbp
