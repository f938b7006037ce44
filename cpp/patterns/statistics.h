// What rankings need to know of a corpus.
#pragma once

#include <tuple>
#include <vector>

#include "patterns/matcher.h"

namespace stringbp::patterns {

// A sentence, and the positions of the first and last words of a match in it.
using Example = std::tuple<size_t, int, int>;

struct Occurrences {
  std::vector<double> counts;
  std::vector<std::vector<Example>> examples;
};

// Counts each pattern's matches, and finds the first `examples` sentences with one. `source` may
// be null.
Occurrences FindOccurrences(const Matcher& matcher, const Corpus& target, const Corpus* source,
                            size_t examples);

struct WordPairs {
  std::vector<Pattern> patterns;
  std::vector<double> counts;
  std::vector<double> information;
};

// The patterns `x __ y` with at least `least_count` matches, and the pointwise mutual information
// of x and y, in nats, among all the pairs of words that have a gap between them.
WordPairs FindWordPairs(const Corpus& corpus, double least_count);

}  // namespace stringbp::patterns
