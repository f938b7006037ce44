// A constant matrix that is multiplied by many vectors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace stringbp {

// Stored sparsely, or in dense tiles for vector instructions if enough of it is filled.
class Matrix {
 public:
  struct Element {
    int32_t row, column;
    double value;
  };

  Matrix() = default;
  Matrix(int32_t num_rows, std::vector<Element> elements);

  bool empty() const { return sparse_.empty() && tiles_.empty(); }
  size_t bytes() const { return sparse_.size() * sizeof(Element) + tiles_.size() * sizeof(Strip); }

  // y += factor * M x. The part of x that is read must not overlap y.
  void AddProduct(const double* x, double factor, double* y) const;

  static constexpr int32_t kTileRows = 32;
  // One column of a tile.
  struct alignas(64) Strip {
    double values[kTileRows];
  };

 private:
  std::vector<Element> sparse_;
  std::vector<Strip> tiles_;
  int32_t num_rows_ = 0, first_column_ = 0, num_columns_ = 0;
};

}  // namespace stringbp
