#include "optimization/minimize.h"

#include <lbfgs.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <limits>
#include <memory>

#include "base/errors.h"

namespace stringbp {
namespace {

constexpr int kRememberedSteps = 5;
constexpr double kGradientTolerance = 1e-9;
constexpr double kHugeLoss = 1e30;  // The line search cannot interpolate an infinite one.
constexpr size_t kPadding = 16;     // Builds of the library for SSE need a multiple of this size.

struct Run {
  const LossFunction& loss_at;
  const std::function<bool(double)>& is_done;
  std::exception_ptr failure;  // Kept for later, since it must not unwind through C.
};

double Evaluate(void* instance, const double* point, double* gradient, int size, double) {
  Run& run = *static_cast<Run*>(instance);
  try {
    if (!run.failure) {
      if (const double loss = run.loss_at(point, gradient); std::isfinite(loss)) return loss;
    }
  } catch (...) {
    run.failure = std::current_exception();
  }
  std::fill_n(gradient, size, 0.0);
  return kHugeLoss;
}

int ShouldStop(void* instance, const double*, const double*, double loss, double, double, double,
               int, int, int) {
  Run& run = *static_cast<Run*>(instance);
  try {
    return run.failure || run.is_done(loss);
  } catch (...) {
    run.failure = std::current_exception();
    return true;
  }
}

}  // namespace

std::vector<double> Minimize(const LossFunction& loss_at, size_t size,
                             const std::function<bool(double)>& is_done, double l1) {
  if (size == 0) return {};
  const size_t padded = (size + kPadding - 1) / kPadding * kPadding;
  if (padded > std::numeric_limits<int>::max()) throw BudgetError("there are too many weights");
  const std::unique_ptr<double[], decltype(&lbfgs_free)> point(lbfgs_malloc(padded), lbfgs_free);
  if (!point) throw std::bad_alloc();
  std::fill_n(point.get(), padded, 0.0);

  lbfgs_parameter_t options;
  lbfgs_parameter_init(&options);
  options.m = kRememberedSteps;
  options.epsilon = kGradientTolerance;
  options.orthantwise_c = l1;
  if (l1 > 0) options.linesearch = LBFGS_LINESEARCH_BACKTRACKING;

  const LossFunction padded_loss_at = [&](const double* at, double* gradient) {
    std::fill(gradient + size, gradient + padded, 0.0);
    return loss_at(at, gradient);
  };
  Run run{padded_loss_at, is_done, nullptr};
  // When rounding makes a line search fail, the library goes back to the last accepted point.
  const int status = lbfgs(padded, point.get(), nullptr, Evaluate, ShouldStop, &run, &options);
  if (run.failure) std::rethrow_exception(run.failure);
  if (status == LBFGSERR_OUTOFMEMORY) throw std::bad_alloc();
  return {point.get(), point.get() + size};
}

}  // namespace stringbp
