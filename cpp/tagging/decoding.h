// Inference for every sequence of a corpus. Each function throws InputError if a sequence has no
// path with a finite score.
#pragma once

#include <vector>

#include "tagging/best_paths.h"
#include "tagging/corpus.h"
#include "tagging/model.h"

namespace stringbp::tagging {

// The n best paths of each sequence. With `normalize`, their scores are log probabilities.
std::vector<std::vector<Path>> Decode(const Model& model, const Corpus& corpus, size_t n,
                                      bool normalize, int threads);

// The log probability of each sequence's labelling.
std::vector<double> LogProbabilities(const Model& model, const Corpus& corpus, const Step* steps,
                                     int threads);

// Adds the probability of each token's step to marginals[token * labels + label_of[step]].
void AddMarginals(const Model& model, const Corpus& corpus, const int32_t* label_of, size_t labels,
                  double* marginals, int threads);

// Fills the lattice for one sequence, and returns its log Z.
double ScoreLattice(const Model& model, const Corpus& corpus, size_t sequence, Lattice& lattice);

}  // namespace stringbp::tagging
