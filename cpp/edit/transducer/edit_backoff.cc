#include "edit/transducer/edit_backoff.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace stringbp::edit {
namespace {

constexpr double kRate = 0.05;          // Of each kind of edit.
constexpr size_t kRowsPerScaling = 32;  // A row's largest entry keeps at least kRate of the last's.

// The probability of each step, with the choice of a symbol included.
struct Steps {
  double insert, replace, drop, copy, stop;
};

Steps StepsFor(const EditBackoff& backoff) {
  const double copy = backoff.copies ? 1 - 3 * kRate : 0, count = backoff.symbols.size();
  if (count == 0) return {0, 0, 1 - copy, copy, 1};
  return {kRate / count, (1 - 2 * kRate - copy) / count, kRate, copy, 1 - kRate};
}

}  // namespace

EditBackoff EditBackoff::Into(const EditCorpus& corpus, int column, bool copies) {
  String symbols = corpus.vocabulary().Decode(corpus.Symbols(column));
  std::sort(symbols.begin(), symbols.end());
  return {std::move(symbols), copies};
}

double EditBackoff::LogProbability(StringView input, StringView output) const {
  const Steps steps = StepsFor(*this);
  thread_local std::vector<double> scratch;
  const size_t length = output.size();
  scratch.assign(2 * length + 1, 0);
  double *const writable = scratch.data(), *const row = writable + length;
  for (size_t j = 0; j < length; ++j) {
    writable[j] = std::binary_search(symbols.begin(), symbols.end(), output[j]);
  }
  row[0] = 1;
  for (size_t j = 0; j < length; ++j) row[j + 1] = row[j] * (writable[j] * steps.insert);
  double log_scale = 0;
  for (size_t i = 0; i < input.size(); ++i) {
    double diagonal = row[0], left = row[0] *= steps.drop;
    for (size_t j = 0; j < length; ++j) {
      const double matched = writable[j] * steps.replace + (output[j] == input[i]) * steps.copy;
      const double consumed = row[j + 1] * steps.drop + diagonal * matched;
      diagonal = row[j + 1];
      row[j + 1] = left = consumed + left * (writable[j] * steps.insert);
    }
    if (i % kRowsPerScaling + 1 < kRowsPerScaling) continue;
    const double largest = *std::max_element(row, row + length + 1);
    log_scale += std::log(largest);
    for (size_t j = 0; j <= length; ++j) row[j] /= largest;
  }
  return log_scale + std::log(row[length] * steps.stop);
}

void EditBackoff::AddOutputs(StringView input, double log_weight, Machine& acceptor) const {
  const Steps steps = StepsFor(*this);
  const auto add = [&](State from, State to, Symbol symbol, double weight) {
    if (weight > 0) acceptor.arcs.push_back({from, to, symbol, symbol, std::log(weight)});
  };
  State state = acceptor.AddState();
  acceptor.arcs.push_back({acceptor.start, state, kEpsilon, kEpsilon, log_weight});
  for (size_t i = 0;; ++i) {
    for (const Symbol symbol : symbols) add(state, state, symbol, steps.insert);
    if (i == input.size()) break;
    const State from = std::exchange(state, acceptor.AddState());
    for (const Symbol symbol : symbols) add(from, state, symbol, steps.replace);
    add(from, state, input[i], steps.copy);
    add(from, state, kEpsilon, steps.drop);
  }
  acceptor.log_finals[state] = std::log(steps.stop);
}

}  // namespace stringbp::edit
