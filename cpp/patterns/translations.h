// How likely each word of a sentence is to be linked to each word of its source.
#pragma once

#include <vector>

#include "patterns/corpus.h"

namespace stringbp::patterns {

// p(source word | target word): nine parts IBM Model 1 (Brown et al. 1993), after five rounds of EM
// and without its entries below 0.001, and one part the source's unigram distribution.
class Translations {
 public:
  // Takes time proportional to the pairs of words in the pairs of sentences.
  Translations(const Corpus& target, const Corpus& source);

  // Sets probs[s * target.size + t] to p(source word s | target word t).
  void Fill(const Corpus& sources, Sentence target, Sentence source, double* probs) const;

 private:
  struct Entry {
    int32_t position;
    float prob;
  };
  // What Model 1 gives the words of the source sentence, for each target word of the corpus.
  std::vector<Entry> entries_;
  std::vector<std::pair<size_t, size_t>> spans_;
};

}  // namespace stringbp::patterns
