// Arithmetic on natural-log weights.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace stringbp {

inline constexpr double kLogZero = -std::numeric_limits<double>::infinity();

// log(exp(a) + exp(b)).
inline double LogAdd(double a, double b) {
  if (a < b) std::swap(a, b);
  return b == kLogZero || std::isinf(a) ? a : a + std::log1p(std::exp(b - a));
}

}  // namespace stringbp
