// CMake compiles this file once for each instruction set. It names the result through
// STRINGBP_KERNELS, and renames Eigen's namespace so that the linker cannot mix the copies.
#include <Eigen/Core>

#include "decoder/matrix.h"

namespace stringbp::decoder {
namespace {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Array = Eigen::Map<Eigen::ArrayXf>;

Eigen::Map<Matrix> Map(MatrixView view) { return {view.data, view.rows, view.columns}; }

void AddProduct(MatrixView a, MatrixView b, MatrixView sum) {
  Map(sum).noalias() += Map(a) * Map(b);
}

void AddProductWithTranspose(MatrixView a, MatrixView b, MatrixView sum) {
  Map(sum).noalias() += Map(a) * Map(b).transpose();
}

void AddTransposedProduct(MatrixView a, MatrixView b, MatrixView sum) {
  Map(sum).noalias() += Map(a).transpose() * Map(b);
}

void Transpose(MatrixView from, MatrixView to) { Map(to) = Map(from).transpose(); }

void Sigmoid(MatrixView view) {
  Array values(view.data, view.size());
  values = 0.5f * (0.5f * values).tanh() + 0.5f;
}

void Tanh(MatrixView view) {
  Array values(view.data, view.size());
  values = values.tanh();
}

void Softmax(float* data, int count) {
  Array values(data, count);
  // The lower bound keeps the results clear of subnormal numbers, which are slow.
  values = (values - values.maxCoeff()).max(-40.0f).exp();
  values /= values.sum();
}

void Adam(float* weight_data, float* gradient_data, MatrixView moments, float gradient_scale,
          float rate, float decay, int step) {
  constexpr float kMeanDecay = 0.9f, kSquareDecay = 0.99f, kTiny = 1e-15f;
  const int count = moments.columns;
  Array weights(weight_data, count), gradient(gradient_data, count);
  Array means(moments[0], count), squares(moments[1], count);
  gradient = gradient_scale * gradient + kTiny;  // The moments of unused weights stay normal.
  means = kMeanDecay * means + (1 - kMeanDecay) * gradient;
  squares = kSquareDecay * squares + (1 - kSquareDecay) * gradient.square();
  const float unbiased = sqrtf(1 - powf(kSquareDecay, step)) / (1 - powf(kMeanDecay, step));
  weights = (1 - rate * decay) * weights - rate * unbiased * means * (squares + 1e-16f).rsqrt();
  gradient.setZero();
}

float Norm(const float* values, size_t count) {
  return Eigen::Map<const Eigen::VectorXf>(values, count).norm();
}

}  // namespace

extern const MatrixKernels STRINGBP_KERNELS{AddProduct,
                                            AddProductWithTranspose,
                                            AddTransposedProduct,
                                            Transpose,
                                            Sigmoid,
                                            Tanh,
                                            Softmax,
                                            Adam,
                                            Norm};

}  // namespace stringbp::decoder
