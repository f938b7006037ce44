// Reverse-mode differentiation of the few operations on matrices that the decoder needs.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "base/random.h"
#include "base/vectors.h"
#include "decoder/matrix.h"

namespace stringbp::decoder {

// A matrix of values, and the loss's derivatives by them. Only a training tape has derivatives.
struct Tensor {
  MatrixView value, gradient;

  int rows() const { return value.rows; }
  int columns() const { return value.columns; }
};

// Eigen treats the start of an array apart unless it is aligned, so only in these are the last
// digits of its results the same in every run.
using Floats = std::vector<float, VectorAligned<float>>;
using Indices = std::vector<int>;

// The order in which a recurrent layer reads its rows: the first of every sequence, then the
// second of those that have one, and so on. Longer sequences come first within each step.
struct Schedule {
  // Sequence i has the rows from starts[i] up to starts[i + 1].
  Schedule(const Indices& starts, bool backwards);

  // For so many sequences of one row each.
  static Schedule OneStep(int count);

  Indices rows, step_sizes;
};

// Adds to each row of `sum` the row of the table that is given for it.
void AddRows(MatrixView table, const Indices& rows, MatrixView sum);

// A row's right choice, and the range of columns that it may choose from.
struct Choice {
  int right, begin, end;
};

// Each operation computes its result at once. Results, and the arguments given by reference, must
// live until Backward has run.
class Tape {
 public:
  // Without a `random` source it only computes values, and drops nothing out.
  explicit Tape(Random* random = nullptr) : random_(random) {}

  bool is_training() const { return random_; }

  // The rows of a table, in the order given.
  Tensor Gather(Tensor table, const Indices& rows);
  // So many copies of a matrix's one row, or zeros if it has none. That row gets no derivatives.
  Tensor Repeat(MatrixView row, int count);
  // For each bag, the sum of its rows of the table.
  Tensor SumRows(Tensor table, const std::vector<Indices>& bags);
  Tensor Concatenate(const std::vector<Tensor>& parts);
  Tensor Add(Tensor a, Tensor b);
  Tensor Multiply(Tensor a, Tensor b);
  // The last row of `weights` is the bias.
  Tensor Affine(Tensor input, Tensor weights);
  Tensor Relu(Tensor input);
  Tensor Dropout(Tensor input, float rate);

  // Gated recurrent units (Cho et al. 2014). `input` holds the projections for the reset gate, the
  // update gate and the candidate state. The states before the first step are `first`, or zero;
  // they get no derivatives.
  Tensor Gru(Tensor input, Tensor weights, const Schedule& schedule, const float* first = nullptr);

  // Row i is the sum over the members m of bags[bag_of[i]] of sigmoid(queries[i] . keys[m] + bias)
  // times values[m]. The bias is the last column of `keys`.
  Tensor GatedSum(Tensor queries, Tensor keys, Tensor values, const std::vector<Indices>& bags,
                  const Indices& bag_of);

  // Returns the summed cross-entropy of the choices, and adds its derivatives to all tensors. The
  // share `smoothing` of each right choice is spread over its range.
  double Backward(Tensor logits, const std::vector<Choice>& choices, float smoothing);

  // Forgets all results, and keeps their memory for the next ones.
  void Clear();

 private:
  MatrixView Allocate(int rows, int columns);
  MatrixView Zeros(int rows, int columns);
  Tensor Result(int rows, int columns);    // Its values start at zero.
  Tensor Unfilled(int rows, int columns);  // The caller must set all its values.
  void Record(std::function<void()> backward);

  Random* random_;
  std::vector<Floats> buffers_;
  size_t used_ = 0;
  std::vector<std::function<void()>> backward_;
};

}  // namespace stringbp::decoder
