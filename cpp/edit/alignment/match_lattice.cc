#include "edit/alignment/match_lattice.h"

#include <algorithm>
#include <cmath>

#include "base/log_math.h"
#include "base/parallel.h"

namespace stringbp::edit {
namespace {

// A weight that is kept as its logarithm: slower than a double, but it cannot overflow.
struct LogWeight {
  LogWeight(double weight) : log(std::log(weight)) {}
  static LogWeight Exp(double log) {
    LogWeight weight = 1;
    weight.log = log;
    return weight;
  }
  explicit operator double() const { return std::exp(log); }

  double log;
};
LogWeight operator+(LogWeight a, LogWeight b) { return LogWeight::Exp(LogAdd(a.log, b.log)); }
LogWeight operator*(LogWeight a, LogWeight b) { return LogWeight::Exp(a.log + b.log); }
LogWeight operator/(LogWeight a, LogWeight b) { return LogWeight::Exp(a.log - b.log); }
double Log(LogWeight weight) { return weight.log; }
double Log(double weight) { return std::log(weight); }

// Between two matches, items of the first sequence are skipped before those of the second, so that
// each alignment has one path. `matches` comes with each match's weight, and gets its posterior.
template <typename Real>
MatchExpectations ForwardBackward(MatchMatrix matches, size_t height, size_t width, Steps scores) {
  struct Cell {  // The weights of the paths, by their last step before this cell.
    Real matched = 0, skipped_first = 0, skipped_second = 0;
  };
  const size_t stride = width + 1, size = (height + 1) * stride;
  const Real skip_nothing = std::exp(scores.skip_nothing);
  const Real skip_in_both = std::exp(scores.skip_in_both);
  const auto before_match = [&](const Cell& cell) {
    return cell.matched * skip_nothing + cell.skipped_first + cell.skipped_second;
  };

  std::vector<Cell> forward(size), backward(size);
  forward[0].matched = 1;
  for (size_t i = 0, cell = 0; i <= height; ++i) {
    for (size_t j = 0; j <= width; ++j, ++cell) {
      if (i > 0) {
        const Cell& above = forward[cell - stride];
        forward[cell].skipped_first = above.matched + above.skipped_first;
      }
      if (j > 0) {
        const Cell& left = forward[cell - 1];
        forward[cell].skipped_second =
            left.matched + left.skipped_first * skip_in_both + left.skipped_second;
      }
      if (i > 0 && j > 0) {
        forward[cell].matched =
            matches[(i - 1) * width + j - 1] * before_match(forward[cell - stride - 1]);
      }
    }
  }
  const Real total = before_match(forward.back());

  Steps steps;
  for (size_t i = height + 1; i-- > 0;) {
    for (size_t j = stride; j-- > 0;) {
      const size_t cell = i * stride + j;
      const Real skip_first = i < height ? backward[cell + stride].skipped_first : 0;
      const Real skip_second = j < width ? backward[cell + 1].skipped_second : 0;
      Real match = cell + 1 == size ? 1 / total : 0;
      if (i < height && j < width) {
        float& entry = matches[i * width + j];
        match = entry * backward[cell + stride + 1].matched;
        entry = double(before_match(forward[cell]) * match);
      }
      backward[cell] = {skip_nothing * match + skip_first + skip_second,
                        match + skip_first + skip_in_both * skip_second, match + skip_second};
      steps.skip_nothing += double(forward[cell].matched * skip_nothing * match);
      steps.skip_in_both += double(forward[cell].skipped_first * skip_in_both * skip_second);
    }
  }
  return {std::move(matches), steps, Log(total)};
}

}  // namespace

MatchExpectations ExpectMatches(MatchMatrix scores, size_t height, size_t width,
                                Steps step_scores) {
  CheckInterrupt();
  constexpr float kMaxScore = 50, kMaxLogInDouble = 600;
  float highest = 0;
  for (float& score : scores) {
    score = std::min(score, kMaxScore);
    highest = std::max(highest, score);
    score = std::exp(score);
  }
  // Bounds the log of the total: there are fewer than 2^(height + width) alignments.
  const double bound =
      std::min(height, width) * (highest + std::abs(step_scores.skip_nothing)) + height + width;
  const auto run = bound < kMaxLogInDouble ? ForwardBackward<double> : ForwardBackward<LogWeight>;
  return run(std::move(scores), height, width, step_scores);
}

Matches BestMatches(const MatchMatrix& gains, size_t height, size_t width) {
  const size_t stride = width + 1;
  std::vector<float> best((height + 1) * stride);
  for (size_t i = 0; i < height; ++i) {
    for (size_t j = 0, cell = (i + 1) * stride + 1; j < width; ++j, ++cell) {
      best[cell] = std::max(
          {best[cell - stride], best[cell - 1], best[cell - stride - 1] + gains[i * width + j]});
    }
  }
  Matches matches;
  for (size_t i = height, j = width; i > 0 && j > 0;) {
    const size_t cell = i * stride + j;
    if (best[cell] == best[cell - 1]) {
      --j;
    } else if (best[cell] == best[cell - stride]) {
      --i;
    } else {
      matches.emplace_back(--i, --j);
    }
  }
  std::reverse(matches.begin(), matches.end());
  return matches;
}

double MatchExample::AddGradient(const std::vector<double>& weights, double scale,
                                 std::vector<double>& gradient) const {
  MatchMatrix scores(features.size());
  for (size_t cell = 0; cell < features.size(); ++cell) {
    for (const auto& [index, value] : features[cell]) scores[cell] += weights[index] * value;
  }
  MatchExpectations excess =  // Becomes the expected counts less the true ones.
      ExpectMatches(scores, height, width, {weights[step_weights], weights[step_weights + 1]});
  double loss = excess.log_total;
  int last_i = -1, last_j = -1;
  const auto step_to = [&](int i, int j) {
    if (i == last_i + 1 && j == last_j + 1)
      --excess.steps.skip_nothing, loss -= weights[step_weights];
    if (i > last_i + 1 && j > last_j + 1)
      --excess.steps.skip_in_both, loss -= weights[step_weights + 1];
    last_i = i, last_j = j;
  };
  for (const auto& [i, j] : truth) {
    step_to(i, j);
    --excess.posteriors[i * width + j];
    loss -= scores[i * width + j];
  }
  step_to(height, width);

  gradient[step_weights] += scale * excess.steps.skip_nothing;
  gradient[step_weights + 1] += scale * excess.steps.skip_in_both;
  for (size_t cell = 0; cell < features.size(); ++cell) {
    for (const auto& [index, value] : features[cell]) {
      gradient[index] += scale * excess.posteriors[cell] * value;
    }
  }
  return scale * loss;
}

}  // namespace stringbp::edit
