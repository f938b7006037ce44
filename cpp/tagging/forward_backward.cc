#include "tagging/forward_backward.h"

#include <numeric>

#include "base/simd.h"

namespace stringbp::tagging {

// entered[t] = ended[t] * transitions
// ended[t] = sum over d of entered[t - d] * exp(score of the d tokens before t)
STRINGBP_VECTORIZED static double SumForward(const Transitions& transitions, const Lattice& lattice,
                                             Rows& ended, Rows& entered, Rows& spans,
                                             double* log_gains, double* scales) {
  const size_t width = ended.width();
  std::copy_n(transitions.Weights(transitions.start()), transitions.num_classes(), entered[0]);
  double log_total = 0;
  for (size_t end = 1; end <= lattice.length; ++end) {
    // A longer segment starts from an older scale, which is behind by the gains since then.
    double peak = kLogZero, behind = 0;
    for (size_t size = 1; size <= lattice.Longest(end); behind += log_gains[end - size++]) {
      peak = std::max(peak, RowMax(lattice.scores[lattice.Span(end, size)], width) - behind);
    }
    double* sum = ended[end];
    behind = 0;
    for (size_t size = 1; size <= lattice.Longest(end); behind += log_gains[end - size++]) {
      const double *scores = lattice.scores[lattice.Span(end, size)], *before = entered[end - size];
      double* potentials = spans[lattice.Span(end, size)];
      const double shift = peak + behind;
      ForRow(width, [=](size_t s) STRINGBP_INLINE {
        potentials[s] = Exp(scores[s] - shift);
        sum[s] += before[s] * potentials[s];
      });
    }
    const double total = RowSum(sum, width), scale = scales[end] = 1 / total;
    ForRow(width, [=](size_t s) { sum[s] *= scale; });
    if (end < lattice.length) transitions.Forward(sum, entered[end]);
    log_total += log_gains[end] = peak + std::log(total);
  }
  return log_total;
}

// leaving[t] = sum over d of exp(score of the d tokens after t) * remaining[t + d]
// remaining[t] = transitions * leaving[t]
STRINGBP_VECTORIZED static void SumBackward(const Transitions& transitions, const Lattice& lattice,
                                            const Rows& entered, const double* scales,
                                            Rows& remaining, Rows& leaving, Rows& spans) {
  for (size_t begin = lattice.length; begin-- > 0;) {
    const double* before = entered[begin];
    double* sum = leaving[begin];
    for (size_t size = 1; size <= std::min(lattice.max_length, lattice.length - begin); ++size) {
      const double *after = remaining[begin + size], scale = scales[begin + size];
      double* span = spans[lattice.Span(begin + size, size)];
      ForRow(spans.width(), [=](size_t s) {
        const double onwards = span[s] * scale * after[s];
        sum[s] += onwards;
        span[s] = before[s] * onwards;
      });
    }
    if (begin > 0) transitions.Backward(sum, remaining[begin]);
  }
}

double ForwardBackward::Forward(const Lattice& lattice) {
  const size_t n = lattice.length, states = transitions_.num_states();
  if (n == 0) return 0;
  ended_.Reset(n + 1, states, 0);
  entered_.Reshape(n, states);
  std::fill(entered_[0], entered_[1], 0);
  spans_.Reshape(lattice.num_spans(), states);
  log_gains_.resize(n + 1);
  scales_.resize(n + 1);
  const double log_total = SumForward(transitions_, lattice, ended_, entered_, spans_,
                                      log_gains_.data(), scales_.data());
  const double* stops = transitions_.stops();
  const double stopped = std::inner_product(stops, stops + states, ended_[n], 0.0);
  remaining_.Reshape(n + 1, states);
  for (size_t s = 0; s < remaining_.width(); ++s) remaining_[n][s] = stops[s] / stopped;
  return log_total + std::log(stopped);
}

void ForwardBackward::Sample(const Lattice& lattice, Random& random,
                             std::vector<Segment>& path) const {
  path.clear();
  if (lattice.length == 0) return;
  int32_t end = lattice.length;
  int32_t state = Draw(random, transitions_.num_states(), 1,
                       [&](size_t s) { return ended_[end][s] * remaining_[end][s]; });
  while (end > 0) {
    const int32_t size =
        1 + Draw(random, lattice.Longest(end), ended_[end][state] / scales_[end], [&](size_t i) {
          return entered_[end - i - 1][state] * spans_[lattice.Span(end, i + 1)][state];
        });
    const int32_t begin = end - size, c = transitions_.ClassOf(state);
    const std::vector<int32_t>& sources = transitions_.Sources(state);
    const auto weight = [&](size_t i) {
      return ended_[begin][sources[i]] * transitions_.Weights(sources[i])[c];
    };
    const int32_t from = begin
                             ? sources[Draw(random, sources.size(), entered_[begin][state], weight)]
                             : transitions_.start();
    path.push_back({end, size, from, state});
    end = begin, state = from;
  }
}

Rows& ForwardBackward::Backward(const Lattice& lattice) {
  leaving_.Reset(lattice.length, transitions_.num_states(), 0);
  SumBackward(transitions_, lattice, entered_, scales_.data(), remaining_, leaving_, spans_);
  return spans_;
}

void ForwardBackward::AddArcSums(const Lattice& lattice, Rows& sums) const {
  if (lattice.length > 1) transitions_.AddArcSums(ended_[1], leaving_[1], lattice.length - 1, sums);
}

}  // namespace stringbp::tagging
