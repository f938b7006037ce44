#include "sums/cycles.h"

#include <algorithm>
#include <cmath>
#include <queue>

#include "automata/index.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "base/simd.h"

namespace stringbp {
namespace {

constexpr State kLargestDense = 256;

SparseSolver sparse_solver = nullptr;

STRINGBP_VECTORIZED void AddMultiple(double* to, const double* from, double factor, size_t n) {
#pragma omp simd
  for (size_t i = 0; i < n; ++i) to[i] += factor * from[i];
}

// A cheap proof of divergence: no state lets any mass escape.
bool KeepsAllMass(const Machine& component) {
  std::vector<double> kept(component.num_states());
  for (const Arc& arc : component.arcs) kept[arc.source] += std::exp(arc.log_weight);
  return *std::min_element(kept.begin(), kept.end()) > 1 - kDivergenceMargin / kept.size();
}

// Each state's sum over some of its paths, found heaviest first. Dividing by these brings the
// unknowns near 1, however long the cycles are.
std::vector<double> LogEstimates(const Machine& component) {
  const Groups by_target = GroupBy(component.arcs.size(), component.num_states(),
                                   [&](size_t arc) { return component.arcs[arc].target; });
  std::vector<double> estimates = component.log_finals;
  std::vector<bool> settled(estimates.size());
  std::priority_queue<std::pair<double, State>> queue;
  for (State state = 0; state < component.num_states(); ++state) {
    queue.emplace(estimates[state], state);
  }
  while (!queue.empty()) {
    const State state = queue.top().second;
    queue.pop();
    if (settled[state]) continue;
    settled[state] = true;
    for (const uint32_t place : by_target[state]) {
      const Arc& arc = component.arcs[place];
      if (settled[arc.source]) continue;
      estimates[arc.source] = LogAdd(estimates[arc.source], arc.log_weight + estimates[state]);
      queue.emplace(estimates[arc.source], arc.source);
    }
  }
  return estimates;
}

LinearSystem ScaledSystem(const Machine& component, const std::vector<double>& log_scales) {
  LinearSystem system;
  for (const Arc& arc : component.arcs) {
    const double weight =
        std::exp(arc.log_weight + log_scales[arc.target] - log_scales[arc.source]);
    if (weight == kInfinity) throw BudgetError("the weights on a cycle are too far apart to sum");
    system.rows.push_back(arc.source);
    system.columns.push_back(arc.target);
    system.weights.push_back(weight);
  }
  for (State state = 0; state < component.num_states(); ++state) {
    system.exits.push_back(std::exp(component.log_finals[state] - log_scales[state]));
  }
  return system;
}

std::optional<std::vector<double>> SolveDense(const LinearSystem& system) {
  const size_t n = system.exits.size();
  std::vector<double> star(n * n), solution(n);
  for (size_t i = 0; i < system.weights.size(); ++i) {
    star[system.rows[i] * n + system.columns[i]] += system.weights[i];
  }
  if (!Star(star, n)) return std::nullopt;
  for (size_t i = 0; i < n; ++i) {
    solution[i] = std::inner_product(system.exits.begin(), system.exits.end(), &star[i * n], 0.0);
  }
  return solution;
}

}  // namespace

void SetSparseSolver(SparseSolver solver) { sparse_solver = solver; }

bool Star(std::vector<double>& matrix, size_t n) {
  // After step k, entry (i, j) sums the non-empty paths whose inner states are at most k.
  for (size_t k = 0; k < n; ++k) {
    if (k % 16 == 15) CheckInterrupt();
    double* const pivot_row = &matrix[k * n];
    const double escape = 1 - pivot_row[k];
    if (!(escape >= kDivergenceMargin)) return false;
    for (size_t i = 0; i < n; ++i) {
      const double into = matrix[i * n + k];
      if (i != k && into != 0) AddMultiple(&matrix[i * n], pivot_row, into / escape, n);
    }
    for (size_t j = 0; j < n; ++j) pivot_row[j] /= escape;
  }
  for (size_t i = 0; i < n; ++i) matrix[i * n + i] += 1;
  return true;
}

void SumOverCycles(Machine& component) {
  std::vector<double>& sums = component.log_finals;
  const double heaviest_exit = *std::max_element(sums.begin(), sums.end());
  if (heaviest_exit == kLogZero) return;
  if (heaviest_exit != kInfinity && !KeepsAllMass(component)) {
    const std::vector<double> log_scales = LogEstimates(component);
    const SparseSolver solve = component.num_states() > kLargestDense ? sparse_solver : SolveDense;
    if (const auto solution = solve(ScaledSystem(component, log_scales))) {
      for (size_t i = 0; i < sums.size(); ++i) sums[i] = log_scales[i] + std::log((*solution)[i]);
      return;
    }
  }
  std::fill(sums.begin(), sums.end(), kInfinity);
}

}  // namespace stringbp
