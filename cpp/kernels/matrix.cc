#include "kernels/matrix.h"

#include <algorithm>
#include <cstring>

#include "base/simd.h"

namespace stringbp {
namespace {

// A tile pays once one of this many elements is non-zero.
constexpr size_t kDenseFill = 6;

// Spelled out, because the compiler would vectorize the loop over columns instead.
using Lanes = double __attribute__((vector_size(64), may_alias));
constexpr int32_t kLanesPerStrip = sizeof(Matrix::Strip) / sizeof(Lanes);

// The sums of a tile's rows stay in registers.
STRINGBP_VECTORIZED void AddTiles(const Matrix::Strip* strip, int32_t num_rows, int32_t num_columns,
                                  const double* x, double factor, double* y) {
  for (int32_t top = 0; top < num_rows; top += Matrix::kTileRows) {
    Lanes sums[kLanesPerStrip] = {};
    for (int32_t column = 0; column < num_columns; ++column, ++strip) {
      const auto* const values = reinterpret_cast<const Lanes*>(strip->values);
      for (int32_t i = 0; i < kLanesPerStrip; ++i) sums[i] += values[i] * x[column];
    }
    double rows[Matrix::kTileRows];
    std::memcpy(rows, sums, sizeof rows);
    const int32_t height = std::min(Matrix::kTileRows, num_rows - top);
#pragma omp simd
    for (int32_t i = 0; i < height; ++i) y[top + i] += factor * rows[i];
  }
}

}  // namespace

Matrix::Matrix(int32_t num_rows, std::vector<Element> elements) : num_rows_(num_rows) {
  if (elements.empty()) return;
  const auto [left, right] = std::minmax_element(
      elements.begin(), elements.end(), [](Element a, Element b) { return a.column < b.column; });
  first_column_ = left->column;
  num_columns_ = right->column - first_column_ + 1;
  const size_t num_strips = size_t{1} * ((num_rows + kTileRows - 1) / kTileRows) * num_columns_;
  if (elements.size() * kDenseFill < num_strips * kTileRows) {
    sparse_ = std::move(elements);
    return;
  }
  tiles_.resize(num_strips);
  for (const auto [row, column, value] : elements) {
    tiles_[row / kTileRows * num_columns_ + column - first_column_].values[row % kTileRows] +=
        value;
  }
}

void Matrix::AddProduct(const double* x, double factor, double* y) const {
  if (!tiles_.empty())
    AddTiles(tiles_.data(), num_rows_, num_columns_, x + first_column_, factor, y);
  for (const auto [row, column, value] : sparse_) y[row] += factor * value * x[column];
}

}  // namespace stringbp
