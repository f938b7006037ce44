// What training needs from a labelled corpus: observed and expected counts.
#pragma once

#include <vector>

#include "tagging/corpus.h"
#include "tagging/forward_backward.h"
#include "tagging/model.h"

namespace stringbp::tagging {

// The pairs of an attribute and an output that the labelling shows, ordered by output.
struct ObservedPairs {
  std::vector<int32_t> attributes, occurrences;
  std::vector<uint16_t> outputs;
  std::vector<double> sums;
  std::vector<float> squares;  // The sum of the squared values.
};

ObservedPairs Observe(const Shape& shape, const Corpus& corpus, const std::vector<Step>& steps,
                      size_t attributes);

// Computes the likelihood and its gradient. The results do not depend on the number of threads, to
// the bit.
class Expectation {
 public:
  // Keeps the reference to the model.
  Expectation(Model& model, const Corpus& corpus, std::vector<Step> steps, int threads);

  size_t num_weights() const { return model_.num_weights(); }

  // Gives the model these weights, sets `counts` to the expected count of each over the sequences,
  // and returns their negative log likelihood. With `less_observed`, the counts are its gradient.
  double Compute(const double* weights, const std::vector<int32_t>& sequences, bool less_observed,
                 double* counts);

  // Gives the model these weights, and returns sparse vectors over them whose outer products sum,
  // on average, to the Hessian of the negative log likelihood. That is the covariance of the
  // counts, so each vector is a difference between the counts of two random labellings. Stretches
  // where they differ are uncorrelated, and get a vector each. A sequence gives `pairs` pairs of
  // labellings on average.
  std::vector<Items> SampleHessian(const double* weights, double pairs, uint64_t seed);

 private:
  struct Worker {
    Worker(const Transitions& transitions, size_t size) : sums(transitions), slots(size) {}

    Lattice lattice;
    ForwardBackward sums;
    Rows arc_sums;
    Doubles slots;  // Those of the emissions, and then one for each n-gram.
  };
  double AddSequence(size_t sequence, bool less_observed, Worker& worker) const;
  double NormalizeLocally(const Step* steps, Worker& worker) const;
  void AddDifferences(size_t sequence, size_t pairs, Random& random, Worker& worker,
                      Items& differences) const;
  size_t SlotOf(size_t weight) const;
  void Collect(size_t workers, double* counts);

  Model& model_;
  Offsets offsets_;
  std::vector<PlacedSequence> sequences_;
  std::vector<Step> steps_;
  SlotGrids grids_;
  std::vector<Worker> workers_;
};

}  // namespace stringbp::tagging
