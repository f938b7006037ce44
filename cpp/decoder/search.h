// Beam search over one network's actions, for many inputs at once so that products are large.
#pragma once

#include <vector>

#include "decoder/network.h"

namespace stringbp::decoder {

struct Problem {
  String input;
  const Tags* tags;
  std::vector<Indices> paths;  // Sequences of actions to follow, even outside the beam.
};

struct Beam {
  size_t width;
  double ratio;      // Nothing is kept below this share of the best path so far.
  double floor = 0;  // The given paths are followed down to this probability.
};

// Buffers that one search leaves to the next.
struct SearchMemory {
  Tape lasting, step;
};

// For each problem, the outputs of all the paths that came to a stop, with their summed
// probabilities. Paths that start alike share the work on their start.
std::vector<StringList> Search(const Network& network, const Actions& actions,
                               const std::vector<Problem>& problems, const Beam& beam,
                               SearchMemory& memory);

}  // namespace stringbp::decoder
