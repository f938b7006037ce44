#include "tagging/decoding.h"

#include <numeric>

#include "base/errors.h"
#include "base/parallel.h"
#include "tagging/forward_backward.h"

namespace stringbp::tagging {
namespace {

double Finite(double score, size_t sequence) {
  if (std::isfinite(score)) return score;
  throw InputError("sequence " + std::to_string(sequence) +
                   ": its scores are too far apart to add up; scale down the features' values");
}

// Calls visit(sequence, lattice, forward_backward) with each sequence's lattice.
template <class Visit>
void ForEachLattice(const Model& model, const Corpus& corpus, int threads, Visit visit) {
  std::vector<int32_t> sequences(corpus.size());
  std::iota(sequences.begin(), sequences.end(), 0);
  const Offsets chunks = Chunks(corpus.offsets, sequences);
  ParallelFor(chunks.size() - 1, threads, [&](size_t chunk) {
    PlacedSequence placed;
    Lattice lattice;
    ForwardBackward sums(model.transitions());
    for (auto sequence = chunks[chunk]; sequence < chunks[chunk + 1]; ++sequence) {
      model.Place(corpus, sequence, placed);
      model.ScoreForDecoding(placed, lattice);
      visit(sequence, lattice, sums);
    }
  });
}

}  // namespace

std::vector<std::vector<Path>> Decode(const Model& model, const Corpus& corpus, size_t n,
                                      bool normalize, int threads) {
  std::vector<std::vector<Path>> paths(corpus.size());
  ForEachLattice(model, corpus, threads, [&](size_t i, const Lattice& lattice, auto& sums) {
    paths[i] = BestPaths(model.transitions(), lattice, n);
    const double log_total = Finite(paths[i].empty() ? kLogZero
                                    : normalize      ? sums.Forward(lattice)
                                                     : 0,
                                    i);
    for (Path& path : paths[i]) path.score -= log_total;
  });
  return paths;
}

std::vector<double> LogProbabilities(const Model& model, const Corpus& corpus, const Step* steps,
                                     int threads) {
  std::vector<double> results(corpus.size());
  ForEachLattice(model, corpus, threads, [&](size_t i, const Lattice& lattice, auto& sums) {
    results[i] = PathScore(model.transitions(), lattice, steps + corpus.offsets[i]) -
                 Finite(sums.Forward(lattice), i);
  });
  return results;
}

void AddMarginals(const Model& model, const Corpus& corpus, const int32_t* label_of, size_t labels,
                  double* marginals, int threads) {
  const Transitions& transitions = model.transitions();
  ForEachLattice(model, corpus, threads, [&](size_t i, const Lattice& lattice, auto& sums) {
    Finite(sums.Forward(lattice), i);
    const Rows& posteriors = sums.Backward(lattice);
    for (size_t end = 1; end <= lattice.length; ++end) {
      for (size_t size = 1; size <= lattice.Longest(end); ++size) {
        const double* posterior = posteriors[lattice.Span(end, size)];
        double* row = marginals + (corpus.offsets[i] + end - size) * labels;
        for (size_t index = 0; index < size; ++index, row += labels) {
          for (size_t state = 0; state < transitions.num_states(); ++state) {
            row[label_of[StepOf(transitions.ClassOf(state), index, size)]] += posterior[state];
          }
        }
      }
    }
  });
}

double ScoreLattice(const Model& model, const Corpus& corpus, size_t sequence, Lattice& lattice) {
  PlacedSequence placed;
  model.Place(corpus, sequence, placed);
  model.ScoreForDecoding(placed, lattice);
  return Finite(ForwardBackward(model.transitions()).Forward(lattice), sequence);
}

}  // namespace stringbp::tagging
