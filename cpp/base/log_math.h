// Arithmetic on natural-log weights.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace stringbp {

inline constexpr double kLogZero = -std::numeric_limits<double>::infinity();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// log(exp(a) + exp(b)).
inline double LogAdd(double a, double b) {
  if (a < b) std::swap(a, b);
  return b == kLogZero || std::isinf(a) ? a : a + std::log1p(std::exp(b - a));
}

// log(exp(a) * exp(b)), where zero times infinity is zero.
inline double LogTimes(double a, double b) {
  return a == kLogZero || b == kLogZero ? kLogZero : a + b;
}

// The log of the sum of the weights.
inline double LogSum(const std::vector<double>& log_weights) {
  double peak = kLogZero, sum = 0;
  for (const double log_weight : log_weights) peak = std::max(peak, log_weight);
  if (std::isinf(peak)) return peak;
  for (const double log_weight : log_weights) sum += std::exp(log_weight - peak);
  return peak + std::log(sum);
}

}  // namespace stringbp
