#include "decoder/tape.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/simd.h"

namespace stringbp::decoder {
namespace {

STRINGBP_VECTORIZED void AddScaled(const float* from, float scale, size_t count, float* to) {
#pragma omp simd
  for (size_t i = 0; i < count; ++i) to[i] += scale * from[i];
}

STRINGBP_VECTORIZED void AddProducts(const float* a, const float* b, size_t count, float* to) {
#pragma omp simd
  for (size_t i = 0; i < count; ++i) to[i] += a[i] * b[i];
}

STRINGBP_VECTORIZED float Dot(const float* a, const float* b, size_t count) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (size_t i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

STRINGBP_VECTORIZED void AddWherePositive(const float* from, const float* signs, size_t count,
                                          float* to) {
#pragma omp simd
  for (size_t i = 0; i < count; ++i) to[i] += float(signs[i] > 0) * from[i];
}

// Drops the same places whenever it gets the same seed.
STRINGBP_VECTORIZED void AddWithDropout(const float* from, uint32_t seed, float rate,
                                        uint32_t count, float* to) {
  const uint32_t threshold = rate * 0x1p32;
  const float scale = 1 / (1 - rate);
#pragma omp simd
  for (uint32_t i = 0; i < count; ++i) {
    uint32_t hash = (i + seed) * 0x9e3779b1;
    hash = (hash ^ hash >> 15) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    to[i] += float(hash >= threshold) * scale * from[i];
  }
}

// What a GRU computes at each row of its schedule, in the schedule's order.
struct GruTrace {
  MatrixView before, recurrent, gates, candidates;
};

// Advances `count` sequences by the step that starts at row `first` of the schedule.
STRINGBP_VECTORIZED void GruStep(MatrixView input, const int* rows, int first, int count,
                                 const GruTrace& trace, MatrixView output) {
  const int width = output.columns;
  for (int i = first; i < first + count; ++i) {
    const float *given = input[rows[i]], *recurrent = trace.recurrent[i];
    float* gates = trace.gates[i];
#pragma omp simd
    for (int j = 0; j < 2 * width; ++j) gates[j] = given[j] + recurrent[j];
  }
  Kernels().sigmoid(trace.gates.Rows(first, count));
  for (int i = first; i < first + count; ++i) {
    const float *given = input[rows[i]] + 2 * width, *recurrent = trace.recurrent[i] + 2 * width;
    float *reset = trace.gates[i], *candidate = trace.candidates[i];
#pragma omp simd
    for (int j = 0; j < width; ++j) candidate[j] = given[j] + reset[j] * recurrent[j];
  }
  Kernels().tanh(trace.candidates.Rows(first, count));
  for (int i = first; i < first + count; ++i) {
    const float *update = trace.gates[i] + width, *candidate = trace.candidates[i];
    float *before = trace.before[i], *after = output[rows[i]];
#pragma omp simd
    for (int j = 0; j < width; ++j)
      after[j] = candidate[j] + update[j] * (before[j] - candidate[j]);
  }
}

// `by_state` comes in as the derivative by the new state through later steps, and leaves as that by
// the old state through the update gate. The trace's recurrent terms become their derivatives.
STRINGBP_VECTORIZED void GruStepBackward(const GruTrace& trace, int row, const float* by_output,
                                         float* by_state, float* by_input) {
  const int width = trace.before.columns;
  const float *gates = trace.gates[row], *candidate = trace.candidates[row];
  float *before = trace.before[row], *recurrent = trace.recurrent[row];
#pragma omp simd
  for (int j = 0; j < width; ++j) {
    const float reset = gates[j], update = gates[width + j], total = by_state[j] + by_output[j];
    const float by_candidate = total * (1 - update) * (1 - candidate[j] * candidate[j]);
    const float by_update = total * (before[j] - candidate[j]) * update * (1 - update);
    const float by_reset = by_candidate * recurrent[2 * width + j] * reset * (1 - reset);
    by_input[j] += recurrent[j] = by_reset;
    by_input[width + j] += recurrent[width + j] = by_update;
    by_input[2 * width + j] += by_candidate;
    recurrent[2 * width + j] = by_candidate * reset;
    by_state[j] = total * update;
  }
}

}  // namespace

Schedule::Schedule(const Indices& starts, bool backwards) {
  const auto length = [&](int sequence) { return starts[sequence + 1] - starts[sequence]; };
  Indices order(starts.size() - 1);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return length(a) > length(b); });
  for (int step = 0; !order.empty(); ++step) {
    while (!order.empty() && length(order.back()) <= step) order.pop_back();
    for (const int i : order)
      rows.push_back(backwards ? starts[i + 1] - 1 - step : starts[i] + step);
    if (!order.empty()) step_sizes.push_back(order.size());
  }
}

Schedule Schedule::OneStep(int count) {
  Schedule schedule({0}, false);
  schedule.rows.resize(count);
  std::iota(schedule.rows.begin(), schedule.rows.end(), 0);
  schedule.step_sizes = {count};
  return schedule;
}

void AddRows(MatrixView table, const Indices& rows, MatrixView sum) {
  for (size_t i = 0; i < rows.size(); ++i) AddScaled(table[rows[i]], 1, table.columns, sum[i]);
}

MatrixView Tape::Allocate(int rows, int columns) {
  if (used_ == buffers_.size()) buffers_.emplace_back();
  Floats& buffer = buffers_[used_++];
  const size_t size = size_t{1} * rows * columns;
  if (buffer.size() <= size) buffer.assign(size + size / 4 + 1, 0);
  return {buffer.data(), rows, columns};
}

MatrixView Tape::Zeros(int rows, int columns) {
  const MatrixView matrix = Allocate(rows, columns);
  std::fill_n(matrix.data, matrix.size(), 0.0f);
  return matrix;
}

Tensor Tape::Result(int rows, int columns) {
  return {Zeros(rows, columns), is_training() ? Zeros(rows, columns) : MatrixView{}};
}

Tensor Tape::Unfilled(int rows, int columns) {
  return {Allocate(rows, columns), is_training() ? Zeros(rows, columns) : MatrixView{}};
}

Tensor Tape::Repeat(MatrixView row, int count) {
  if (row.rows == 0) return Result(count, row.columns);
  const Tensor result = Unfilled(count, row.columns);
  for (int i = 0; i < count; ++i) std::copy_n(row.data, row.columns, result.value[i]);
  return result;
}

void Tape::Record(std::function<void()> backward) {
  if (is_training()) backward_.push_back(std::move(backward));
}

void Tape::Clear() {
  used_ = 0;
  backward_.clear();
}

Tensor Tape::Gather(Tensor table, const Indices& rows) {
  const int width = table.columns();
  const Tensor result = Unfilled(rows.size(), width);
  for (size_t i = 0; i < rows.size(); ++i)
    std::copy_n(table.value[rows[i]], width, result.value[i]);
  Record([=, &rows] {
    for (size_t i = 0; i < rows.size(); ++i) {
      AddScaled(result.gradient[i], 1, width, table.gradient[rows[i]]);
    }
  });
  return result;
}

Tensor Tape::SumRows(Tensor table, const std::vector<Indices>& bags) {
  const int width = table.columns();
  const Tensor result = Result(bags.size(), width);
  for (size_t i = 0; i < bags.size(); ++i) {
    for (const int row : bags[i]) AddScaled(table.value[row], 1, width, result.value[i]);
  }
  Record([=, &bags] {
    for (size_t i = 0; i < bags.size(); ++i) {
      for (const int row : bags[i]) AddScaled(result.gradient[i], 1, width, table.gradient[row]);
    }
  });
  return result;
}

Tensor Tape::Concatenate(const std::vector<Tensor>& parts) {
  int width = 0;
  for (const Tensor& part : parts) width += part.columns();
  const Tensor result = Unfilled(parts[0].rows(), width);
  for (int i = 0; i < result.rows(); ++i) {
    float* to = result.value[i];
    for (const Tensor& part : parts) to = std::copy_n(part.value[i], part.columns(), to);
  }
  Record([=] {
    for (int i = 0; i < result.rows(); ++i) {
      const float* from = result.gradient[i];
      for (const Tensor& part : parts) {
        AddScaled(from, 1, part.columns(), part.gradient[i]);
        from += part.columns();
      }
    }
  });
  return result;
}

Tensor Tape::Add(Tensor a, Tensor b) {
  const Tensor result = Result(a.rows(), a.columns());
  const size_t size = result.value.size();
  for (const Tensor& term : {a, b}) AddScaled(term.value.data, 1, size, result.value.data);
  Record([=] {
    for (const Tensor& term : {a, b}) AddScaled(result.gradient.data, 1, size, term.gradient.data);
  });
  return result;
}

Tensor Tape::Multiply(Tensor a, Tensor b) {
  const Tensor result = Result(a.rows(), a.columns());
  const size_t size = result.value.size();
  AddProducts(a.value.data, b.value.data, size, result.value.data);
  Record([=] {
    AddProducts(result.gradient.data, b.value.data, size, a.gradient.data);
    AddProducts(result.gradient.data, a.value.data, size, b.gradient.data);
  });
  return result;
}

Tensor Tape::Affine(Tensor input, Tensor weights) {
  const int inputs = input.columns(), outputs = weights.columns();
  const Tensor result = Repeat(weights.value.Rows(inputs, 1), input.rows());
  const MatrixView linear = weights.value.Rows(0, inputs);
  Kernels().add_product(input.value, linear, result.value);
  Record([=] {
    Kernels().add_product_with_transpose(result.gradient, linear, input.gradient);
    Kernels().add_transposed_product(input.value, result.gradient,
                                     weights.gradient.Rows(0, inputs));
    for (int i = 0; i < input.rows(); ++i) {
      AddScaled(result.gradient[i], 1, outputs, weights.gradient[inputs]);
    }
  });
  return result;
}

Tensor Tape::Relu(Tensor input) {
  const Tensor result = Result(input.rows(), input.columns());
  const size_t size = result.value.size();
  AddWherePositive(input.value.data, input.value.data, size, result.value.data);
  Record(
      [=] { AddWherePositive(result.gradient.data, input.value.data, size, input.gradient.data); });
  return result;
}

Tensor Tape::Dropout(Tensor input, float rate) {
  if (!is_training() || rate == 0) return input;
  const Tensor result = Result(input.rows(), input.columns());
  const uint32_t seed = random_->Next(), size = result.value.size();
  AddWithDropout(input.value.data, seed, rate, size, result.value.data);
  Record([=] { AddWithDropout(result.gradient.data, seed, rate, size, input.gradient.data); });
  return result;
}

Tensor Tape::Gru(Tensor input, Tensor weights, const Schedule& schedule, const float* first) {
  const int rows = input.rows(), width = weights.rows();
  const Tensor result = Unfilled(rows, width);
  const GruTrace trace{Zeros(rows, width), Zeros(rows, 3 * width), Allocate(rows, 2 * width),
                       Allocate(rows, width)};
  if (first) std::copy_n(first, schedule.step_sizes[0] * width, trace.before.data);
  int row = 0, previous = 0;
  for (const int count : schedule.step_sizes) {
    for (int i = 0; row > 0 && i < count; ++i) {
      std::copy_n(result.value[schedule.rows[previous + i]], width, trace.before[row + i]);
    }
    Kernels().add_product(trace.before.Rows(row, count), weights.value,
                          trace.recurrent.Rows(row, count));
    GruStep(input.value, schedule.rows.data(), row, count, trace, result.value);
    previous = row, row += count;
  }
  Record([=, &schedule] {
    const MatrixView transposed = Allocate(3 * width, width);
    Kernels().transpose(weights.value, transposed);
    const MatrixView by_state = Zeros(schedule.step_sizes[0], width);
    int row = rows;
    for (auto count = schedule.step_sizes.rbegin(); row > 0; ++count) {
      row -= *count;
      for (int i = 0; i < *count; ++i) {
        const int place = schedule.rows[row + i];
        GruStepBackward(trace, row + i, result.gradient[place], by_state[i], input.gradient[place]);
      }
      Kernels().add_product(trace.recurrent.Rows(row, *count), transposed,
                            by_state.Rows(0, *count));
    }
    Kernels().add_transposed_product(trace.before, trace.recurrent, weights.gradient);
  });
  return result;
}

Tensor Tape::GatedSum(Tensor queries, Tensor keys, Tensor values, const std::vector<Indices>& bags,
                      const Indices& bag_of) {
  const int depth = queries.columns(), width = values.columns();
  const Tensor result = Result(queries.rows(), width);
  int count = 0;
  for (const int bag : bag_of) count += bags[bag].size();
  const MatrixView gates = Allocate(1, count);
  const auto for_each_gate = [=, &bags, &bag_of](auto visit) {
    float* gate = gates.data;
    for (int i = 0; i < result.rows(); ++i) {
      for (const int member : bags[bag_of[i]]) visit(i, member, *gate++);
    }
  };
  for_each_gate([&](int i, int member, float& gate) {
    gate = Dot(queries.value[i], keys.value[member], depth) + keys.value[member][depth];
  });
  Kernels().sigmoid(gates);
  for_each_gate([&](int i, int member, float gate) {
    AddScaled(values.value[member], gate, width, result.value[i]);
  });
  Record([=] {
    for_each_gate([&](int i, int member, float gate) {
      AddScaled(result.gradient[i], gate, width, values.gradient[member]);
      const float slope = Dot(result.gradient[i], values.value[member], width) * gate * (1 - gate);
      AddScaled(keys.value[member], slope, depth, queries.gradient[i]);
      AddScaled(queries.value[i], slope, depth, keys.gradient[member]);
      keys.gradient[member][depth] += slope;
    });
  });
  return result;
}

double Tape::Backward(Tensor logits, const std::vector<Choice>& choices, float smoothing) {
  double loss = 0;
  for (size_t i = 0; i < choices.size(); ++i) {
    const auto [right, begin, end] = choices[i];
    float *scores = logits.value[i], *slopes = logits.gradient[i];
    const float mean = std::accumulate(scores + begin, scores + end, 0.0f) / (end - begin);
    std::copy(scores + begin, scores + end, slopes + begin);
    Kernels().softmax(slopes + begin, end - begin);
    loss += smoothing * (scores[right] - mean) - std::log(slopes[right]);
    for (int j = begin; j < end; ++j) slopes[j] -= smoothing / (end - begin);
    slopes[right] -= 1 - smoothing;
  }
  std::for_each(backward_.rbegin(), backward_.rend(), [](const auto& backward) { backward(); });
  return loss;
}

}  // namespace stringbp::decoder
