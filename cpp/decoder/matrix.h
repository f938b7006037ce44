// The dense arithmetic of the decoder, done by Eigen with the widest vectors that the processor
// has.
#pragma once

#include <cstddef>

namespace stringbp::decoder {

// A row-major matrix that some other object owns.
struct MatrixView {
  float* data;
  int rows, columns;

  float* operator[](size_t row) const { return data + row * columns; }
  size_t size() const { return size_t{1} * rows * columns; }
  MatrixView Rows(int first, int count) const { return {(*this)[first], count, columns}; }
};

// Eigen picks its instructions at compile time, so eigen/kernels.cc is compiled once for each set.
struct MatrixKernels {
  void (*add_product)(MatrixView a, MatrixView b, MatrixView sum);                 // sum += a b
  void (*add_product_with_transpose)(MatrixView a, MatrixView b, MatrixView sum);  // sum += a b'
  void (*add_transposed_product)(MatrixView a, MatrixView b, MatrixView sum);      // sum += a' b
  void (*transpose)(MatrixView from, MatrixView to);
  // These work in place.
  void (*sigmoid)(MatrixView values);
  void (*tanh)(MatrixView values);
  void (*softmax)(float* values, int count);
  // One step of AdamW (Loshchilov and Hutter 2019), which also clears the gradient. The rows of
  // `moments` are the running means of the gradient and of its square.
  void (*adam)(float* weights, float* gradient, MatrixView moments, float gradient_scale,
               float rate, float decay, int step);
  float (*norm)(const float* values, size_t count);
};

// Last digits differ between instruction sets.
const MatrixKernels& Kernels();

}  // namespace stringbp::decoder
