// Trains feature weights on lists of candidates.
#pragma once

#include <cstdint>
#include <vector>

#include "patterns/matcher.h"

namespace stringbp::patterns {

struct Candidate {
  std::vector<Match> features;
  double log_score;  // From the rest of the model.
  double gain;       // Higher is better.
};

// MIRA with one hope and one fear for each list (Chiang et al. 2009). Each visit makes the least
// change by which the hope outscores the fear by the difference in their gains, with a step of at
// most `max_step`. Returns the weights averaged over all visits. No list may be empty.
std::vector<double> TrainByMira(const std::vector<std::vector<Candidate>>& lists,
                                std::vector<double> weights, int epochs, double max_step,
                                uint64_t seed);

}  // namespace stringbp::patterns
