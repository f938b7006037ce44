// The features that are n-grams of classes, as a deterministic automaton.
#pragma once

#include <cstdint>
#include <vector>

#include "base/vectors.h"

namespace stringbp::tagging {

using Ngram = std::vector<int32_t>;

// A state is the longest end of the history that begins some n-gram (Ye et al. 2009), so the cost
// grows with the number of n-grams and not exponentially with the order. State c is class c alone;
// if there are no others, the automaton is a dense matrix. Each state has an arc for each class.
class Transitions {
 public:
  // `fixed` is a square of log weights that are not learned: from each class, and then from the
  // start, to each class and then to the end.
  Transitions(size_t classes, const std::vector<Ngram>& ngrams, std::vector<double> fixed);

  size_t num_classes() const { return classes_; }
  size_t num_states() const { return class_of_.size(); }
  size_t num_ngrams() const { return num_ngrams_; }
  bool is_dense() const { return num_states() == classes_; }

  // The state before the first segment. It has arcs, but is not among the states of a row.
  size_t start() const { return num_states(); }
  int32_t ClassOf(size_t state) const { return class_of_[state]; }
  int32_t Next(size_t state, size_t next_class) const {
    return next_[state * classes_ + next_class];
  }
  // The states, other than the start, with an arc to this one.
  const std::vector<int32_t>& Sources(size_t state) const { return sources_[state]; }
  double LogWeight(size_t state, size_t next_class) const {
    return log_weights_[state][next_class];
  }
  const double* Weights(size_t state) const { return weights_[state]; }
  double LogStop(size_t state) const { return Fixed(class_of_[state], classes_); }
  const double* stops() const { return stops_[0]; }

  // Calls visit(ngram) for each that ends with an arc.
  template <class Visit>
  void ForEachNgram(int32_t state, int32_t next_class, Visit visit) const {
    const auto in_order = [](const Firing& a, const Firing& b) {
      return std::pair(a.state, a.next_class) < std::pair(b.state, b.next_class);
    };
    const auto [begin, end] =
        std::equal_range(firings_.begin(), firings_.end(), Firing{state, next_class, 0}, in_order);
    for (auto firing = begin; firing != end; ++firing) visit(firing->ngram);
  }

  void SetWeights(const double* weights);

  // Each of these takes a row over states along the arcs, and overwrites another.
  void Forward(const double* from, double* to) const;
  void Backward(const double* to, double* from) const;
  void BestForward(const double* log_from, double* log_to) const;

  // For each arc from s to s' that has an n-gram, adds the sum over i of from[i][s] * to[i][s'] to
  // its place in `sums`.
  void AddArcSums(const double* from, const double* to, size_t count, Rows& sums) const;
  // Multiplies each arc's sum by its weight, and adds that to the counts of its n-grams.
  void AddCounts(const Rows& sums, ExactGrid grid, double* counts) const;

 private:
  struct Firing {
    int32_t state, next_class, ngram;
  };
  void MostlyOnesProduct(const double* in, int32_t Firing::* read, int32_t Firing::* write,
                         double* out) const;
  double Fixed(size_t from, size_t to) const { return fixed_[from * (classes_ + 1) + to]; }

  size_t classes_, num_ngrams_;
  std::vector<double> fixed_;
  std::vector<int32_t> class_of_, next_;
  std::vector<std::vector<int32_t>> sources_;
  std::vector<Firing> firings_;
  // With many classes, most pairs are never seen and weigh 1. Sums then treat the matrix as all
  // ones, plus the excess of each firing's weight over 1.
  bool is_mostly_ones_;
  std::vector<double> excesses_;
  Rows log_weights_, weights_, transposed_, stops_;
};

}  // namespace stringbp::tagging
