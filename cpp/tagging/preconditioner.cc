#include "tagging/preconditioner.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.h"

namespace stringbp::tagging {
namespace {

constexpr int kSweeps = 10;
constexpr double kRidgeShare = 0.4;
constexpr size_t kBlockRows = 32;  // Rows that are always taken together, to read memory in order.
constexpr size_t kGroup = 4;       // Rows are padded to a multiple, for as many independent sums.

}  // namespace

Preconditioner::Preconditioner(const std::vector<Items>& parts, std::vector<float> scales,
                               double curvature)
    : scales_(std::move(scales)) {
  std::vector<std::pair<const Items*, size_t>> sources;
  size_t entries = 0;
  for (const Items& part : parts) {
    for (size_t item = 0; item < part.size(); ++item) sources.emplace_back(&part, item);
    entries += part.attributes.size() + part.size() * (kGroup - 1);
  }
  // Neighbouring rows are alike, and the method converges faster if they are taken far apart.
  Random random(0);
  random.Shuffle(sources);

  rows_.attributes.reserve(entries);
  rows_.values.reserve(entries);
  std::vector<int32_t> column_of(num_weights(), kNone);
  std::vector<double> norms;
  for (const auto& [part, item] : sources) {
    double& norm = norms.emplace_back();
    for (auto entry = part->starts[item]; entry < part->starts[item + 1]; ++entry) {
      const int32_t weight = part->attributes[entry];
      if (column_of[weight] == kNone) {
        column_of[weight] = weight_of_.size();
        weight_of_.push_back(weight);
      }
      const float value = part->Value(entry) * scales_[weight];
      rows_.attributes.push_back(column_of[weight]);
      rows_.values.push_back(value);
      norm += value * value;
    }
    while (rows_.values.size() % kGroup) {
      rows_.attributes.push_back(0);
      rows_.values.push_back(0);
    }
    rows_.Close();
  }

  const double total = std::accumulate(norms.begin(), norms.end(), 0.0);
  const double ridge = curvature + kRidgeShare * total / std::max<size_t>(norms.size(), 1);
  root_ridge_ = std::sqrt(ridge);
  for (const double norm : norms) inverse_norms_.push_back(1 / (norm + ridge));

  std::vector<uint32_t> order((rows_.size() + kBlockRows - 1) / kBlockRows);
  std::iota(order.begin(), order.end(), 0);
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    random.Shuffle(order);
    blocks_.insert(blocks_.end(), order.begin(), order.end());
  }
}

void Preconditioner::Multiply(double* variables) const {
  Sweep(true, variables);
  Scale(variables);
}

void Preconditioner::MultiplyTransposed(double* variables) const {
  Scale(variables);
  std::fill(variables + num_weights(), variables + num_variables(), 0);
  Sweep(false, variables);
}

void Preconditioner::Scale(double* weights) const {
  const double common = 1 / root_ridge_;
  for (size_t i = 0; i < num_weights(); ++i) weights[i] *= scales_[i] * common;
}

void Preconditioner::Sweep(bool backwards, double* variables) const {
  std::vector<float> point(weight_of_.size());
  for (size_t i = 0; i < point.size(); ++i) point[i] = variables[weight_of_[i]];
  for (size_t i = 0; i < blocks_.size(); ++i) {
    const size_t first = blocks_[backwards ? blocks_.size() - 1 - i : i] * kBlockRows;
    const size_t count = std::min(kBlockRows, rows_.size() - first);
    for (size_t j = 0; j < count; ++j) {
      const size_t row = first + (backwards ? count - 1 - j : j);
      Project(row, point.data(), variables[num_weights() + row]);
    }
  }
  for (size_t i = 0; i < point.size(); ++i) variables[weight_of_[i]] = point[i];
}

inline void Preconditioner::Project(size_t row, float* __restrict point, double& slack) const {
  const size_t begin = rows_.starts[row], size = rows_.starts[row + 1] - begin;
  const int32_t* columns = rows_.attributes.data() + begin;
  const float* values = rows_.values.data() + begin;
  float sums[kGroup] = {};
  for (size_t i = 0; i < size; i += kGroup) {
    for (size_t j = 0; j < kGroup; ++j) sums[j] += values[i + j] * point[columns[i + j]];
  }
  const float product = std::accumulate(sums, sums + kGroup, 0.0f);
  const float step = (product - root_ridge_ * slack) * inverse_norms_[row];
  for (size_t i = 0; i < size; i += kGroup) {
    for (size_t j = 0; j < kGroup; ++j) point[columns[i + j]] -= step * values[i + j];
  }
  slack += step * root_ridge_;
}

}  // namespace stringbp::tagging
