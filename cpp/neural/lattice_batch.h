// The edit lattices of many inputs, for a network to score all their arcs at once.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "automata/machine.h"
#include "edit/transducer/lattice.h"
#include "neural/vocabulary.h"

namespace stringbp::neural {

// A state is a position and the last symbol written (Rastogi, Cotterell and Eisner 2016). `scores`
// always has a log weight for each arc of the batch. One thread at a time may use a batch.
class LatticeBatch {
 public:
  // An option is a rewrite at one position of one input. An arc is an option taken from one state.
  struct Layout {
    std::vector<int64_t> option_input, option_position, option_rewrite;
    std::vector<int64_t> option_first;  // The first symbol that it writes, or kOutside.
    std::vector<int64_t> arc_option, arc_previous;
    std::vector<int64_t> first_arc{0};  // By input, with an end mark.
  };

  // The lattices offer the rewrites that a fold model without `fold` knows.
  LatticeBatch(std::shared_ptr<const NetworkVocabulary> vocabulary, std::vector<Query> queries,
               int fold);

  const Layout& layout() const { return layout_; }
  size_t size() const { return queries_.size(); }

  // What each option writes, in labels.
  std::vector<String> Written() const;

  // The log probability of each input's output, summed over alignments. Writes its derivative by
  // each arc's score to `gradient`: zeros, if no path writes the output.
  std::vector<double> LogLikelihoods(const double* scores, const std::vector<String>& outputs,
                                     double* gradient, int threads);

  // The log probabilities of each input's candidates, one after another, with the backoff mixed in.
  std::vector<double> Score(const double* scores,
                            const std::vector<std::vector<String>>& candidates);

  // See edit::BestOutputs.
  std::vector<StringList> Likely(const double* scores, size_t count, double beam);

  // The sum over the inputs of each one's distribution, as Score has it, times its weight.
  Machine Send(const double* scores, const std::vector<double>& log_weights);

 private:
  edit::EditLattice Build(const Query& query, int fold);
  const edit::EditLattice& Normalized(size_t input, const double* scores);

  std::shared_ptr<const NetworkVocabulary> vocabulary_;
  std::vector<Query> queries_;
  std::vector<edit::EditLattice> lattices_;
  Layout layout_;
};

}  // namespace stringbp::neural
