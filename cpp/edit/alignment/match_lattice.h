// Sums over the alignments of two sequences. An alignment is a set of matched pairs that do not
// cross, and its weight is log-linear in the matches and in the steps between them.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace stringbp::edit {

// A number for each item i of the first sequence and j of the second, at [i * width + j].
using MatchMatrix = std::vector<float>;

// The indices of the matched pairs, in rising order.
using Matches = std::vector<std::pair<int, int>>;

// Scores or counts for the two kinds of step from one match to the next that have a weight. The
// two ends count as matches.
struct Steps {
  double skip_nothing = 0, skip_in_both = 0;
};

struct MatchExpectations {
  MatchMatrix posteriors;
  Steps steps;
  double log_total = 0;
};

// Forward-backward, in O(height * width).
MatchExpectations ExpectMatches(MatchMatrix scores, size_t height, size_t width, Steps step_scores);

// The alignment whose matches have the greatest sum of gains.
Matches BestMatches(const MatchMatrix& gains, size_t height, size_t width);

// Two sequences with their true alignment, to fit weights on.
struct MatchExample {
  size_t height, width;
  std::vector<std::vector<std::pair<int, float>>> features;  // Of each match: weight index, value.
  int step_weights;  // The index of the weight of `skip_nothing`. That of `skip_in_both` is next.
  Matches truth;

  // Returns the negative log-likelihood and adds its gradient, both multiplied by `scale`.
  double AddGradient(const std::vector<double>& weights, double scale,
                     std::vector<double>& gradient) const;
};

}  // namespace stringbp::edit
