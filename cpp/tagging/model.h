// A semi-Markov model of any order (Sarawagi and Cohen 2004). A linear chain is the case in which
// every segment is one token long.
#pragma once

#include <vector>

#include "base/vectors.h"
#include "tagging/corpus.h"
#include "tagging/emissions.h"
#include "tagging/transitions.h"

namespace stringbp::tagging {

struct PlacedSequence {
  PlacedItems tokens, spans;
};

// The tokens up to `end` that make a segment, and the states before and after it.
struct Segment {
  int32_t end, size, from, to;

  bool operator==(const Segment& other) const {
    return end == other.end && size == other.size && from == other.from && to == other.to;
  }
};

// The segments of one sequence, with a score for each state that they can lead to. A thread keeps
// one and reuses its memory.
struct Lattice {
  size_t length = 0, max_length = 1;
  Rows scores;             // A row for each span; kLogZero for what cannot be.
  Rows by_token, by_span;  // Scratch rows over outputs.

  size_t num_spans() const { return length * max_length; }
  size_t Span(size_t end, size_t size) const { return (end - 1) * max_length + size - 1; }
  size_t Longest(size_t end) const { return std::min(end, max_length); }
};

// What the outputs of features mean. In a linear chain they are the classes. With longer segments
// they have three roles, each with an output for every class: the attribute belongs to the span or
// any token in it, to its first token, or to its last.
struct Shape {
  enum Role { kAny, kOpening, kClosing };

  explicit Shape(std::vector<int32_t> max_lengths);

  size_t num_classes() const { return max_lengths.size(); }
  size_t num_outputs() const { return num_classes() * (max_length > 1 ? 3 : 1); }
  size_t Output(Role role, size_t c) const { return role * num_classes() + c; }

  std::vector<int32_t> max_lengths;  // For each class.
  size_t max_length;
};

class Model {
 public:
  // `is_local` normalizes each step on its own, which makes a first-order chain an MEMM.
  Model(Shape shape, const Features& features, Transitions transitions, bool is_local);

  const Shape& shape() const { return shape_; }
  const Emissions& emissions() const { return emissions_; }
  const Transitions& transitions() const { return transitions_; }
  bool is_local() const { return is_local_; }

  // The weights of the features come first, and then those of the n-grams.
  size_t num_weights() const { return emissions_.num_features() + transitions_.num_ngrams(); }
  void SetWeights(const double* weights);

  void Place(const Corpus& corpus, size_t sequence, PlacedSequence& placed) const;

  // Fills the lattice with the sums of the features' weights.
  void Score(const PlacedSequence& sequence, Lattice& lattice) const;

  // The transpose of Score: adds the expected count of each feature to its slot.
  void AddCounts(const PlacedSequence& sequence, Rows& posteriors, Lattice& lattice,
                 const SlotGrids& grids, double* slots) const;

  // Adds the slots that a segment's score sums over to `slots`, with their values times `sign`.
  // Those of the n-grams follow those of the emissions.
  void ListSlots(const PlacedSequence& sequence, Segment segment, float sign, Items& slots) const;

  // Score, and for an MEMM also charges each token with the normalizer of the step after it. Then
  // paths weigh in proportion to their probability.
  void ScoreForDecoding(const PlacedSequence& sequence, Lattice& lattice) const;

 private:
  bool OutputsAreStates() const { return shape_.max_length == 1 && transitions_.is_dense(); }

  Shape shape_;
  Emissions emissions_;
  Transitions transitions_;
  bool is_local_;
};

}  // namespace stringbp::tagging
