#include "base/vectors.h"

#include "base/simd.h"

namespace stringbp {

STRINGBP_VECTORIZED void AddProduct(const double* x, size_t stride, size_t count,
                                    const double* matrix, size_t width, double* out) {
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
