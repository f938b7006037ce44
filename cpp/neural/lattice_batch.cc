#include "neural/lattice_batch.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/errors.h"
#include "base/log_math.h"
#include "base/parallel.h"
#include "edit/transducer/export.h"
#include "edit/transducer/outputs.h"

namespace stringbp::neural {

using edit::EditLattice;
using edit::Vocabulary;

LatticeBatch::LatticeBatch(std::shared_ptr<const NetworkVocabulary> vocabulary,
                           std::vector<Query> queries, int fold)
    : vocabulary_(std::move(vocabulary)), queries_(std::move(queries)) {
  for (const Query& query : queries_) {
    if (std::min(query.source, query.target) < 0 ||
        std::max(query.source, query.target) >= vocabulary_->corpus.columns()) {
      throw InputError("a factor names an unknown column");
    }
    lattices_.push_back(Build(query, fold));
    layout_.first_arc.push_back(layout_.arc_option.size());
  }
}

EditLattice LatticeBatch::Build(const Query& query, int fold) {
  const edit::RewriteTable& rewrite_table = vocabulary_->rewrite_table;
  const String padded = edit::Padded(vocabulary_->Encode(query.text));
  const int64_t first_option = layout_.option_rewrite.size();
  EditLattice lattice;
  String states(1, edit::kStart), next_states;
  std::vector<int> options;
  for (size_t position = 0; position < padded.size(); ++position) {
    rewrite_table.Options(padded, position, query.source, query.target, fold, options);
    const size_t first_label = lattice.outputs.size();
    for (const int rewrite : options) {
      const String& written = lattice.outputs.emplace_back(
          rewrite_table[rewrite].Written(padded[position], vocabulary_->copies));
      layout_.option_input.push_back(lattices_.size());
      layout_.option_position.push_back(position);
      layout_.option_rewrite.push_back(rewrite);
      layout_.option_first.push_back(written.empty() ? edit::kOutside
                                                     : Vocabulary::Known(written[0]));
    }
    next_states.clear();
    for (const Symbol previous : states) {
      for (size_t label = first_label; label < lattice.outputs.size(); ++label) {
        const String& written = lattice.outputs[label];
        const Symbol next = position + 1 == padded.size() ? edit::kEnd
                            : written.empty()             ? previous
                                                          : Vocabulary::Known(written.back());
        const size_t place = std::min(next_states.find(next), next_states.size());
        if (place == next_states.size()) next_states += next;
        lattice.arcs.push_back({lattice.states() + int(place), int(label), 0});
        layout_.arc_option.push_back(first_option + label);
        layout_.arc_previous.push_back(previous);
      }
      lattice.first_arc.push_back(lattice.arcs.size());
    }
    lattice.first_state.push_back(lattice.states() + next_states.size());
    states.swap(next_states);
  }
  return lattice;
}

std::vector<String> LatticeBatch::Written() const {
  std::vector<String> written;
  for (const EditLattice& lattice : lattices_) {
    for (const String& output : lattice.outputs) {
      written.push_back(vocabulary_->corpus.vocabulary().Decode(output));
    }
  }
  return written;
}

const EditLattice& LatticeBatch::Normalized(size_t input, const double* scores) {
  EditLattice& lattice = lattices_[input];
  scores += layout_.first_arc[input];
  for (int layer = 0; layer < lattice.layers(); ++layer) {
    const int begin = lattice.first_arc[lattice.first_state[layer]];
    const int end = lattice.first_arc[lattice.first_state[layer + 1]];
    const double best = *std::max_element(scores + begin, scores + end);
    for (int i = begin; i < end; ++i) {
      if (!(scores[i] < HUGE_VAL)) throw InputError("an arc's score is NaN or infinity");
      lattice.arcs[i].weight = best == kLogZero ? 0 : std::exp(scores[i] - best);
    }
  }
  if (edit::Normalize(lattice) == kLogZero) {
    for (EditLattice::Arc& arc : lattice.arcs) arc.weight = 0;
  }
  return lattice;
}

std::vector<double> LatticeBatch::LogLikelihoods(const double* scores,
                                                 const std::vector<String>& outputs,
                                                 double* gradient, int threads) {
  std::vector<double> log_likelihoods(size());
  ParallelFor(size(), threads, [&](size_t input) {
    const EditLattice& lattice = Normalized(input, scores);
    EditLattice alignments = edit::Restrict(lattice, vocabulary_->Encode(outputs.at(input)));
    log_likelihoods[input] = edit::Normalize(alignments);
    double* const by_arc = gradient + layout_.first_arc[input];
    std::fill_n(by_arc, lattice.arcs.size(), 0);
    if (log_likelihoods[input] == kLogZero) return;
    const std::vector<double> surplus = edit::SurplusUse(lattice, alignments);
    std::transform(surplus.begin(), surplus.end(), by_arc, std::negate());
  });
  return log_likelihoods;
}

std::vector<double> LatticeBatch::Score(const double* scores,
                                        const std::vector<std::vector<String>>& candidates) {
  std::vector<double> log_probabilities;
  for (size_t input = 0; input < size(); ++input) {
    CheckInterrupt();
    const EditLattice& lattice = Normalized(input, scores);
    const auto& [source, target, text] = queries_[input];
    for (const String& candidate : candidates.at(input)) {
      const double learned =
          edit::ScoreOutput(lattice, vocabulary_->corpus.vocabulary(), candidate);
      log_probabilities.push_back(vocabulary_->backoff[target].Mix(learned, text, candidate));
    }
  }
  return log_probabilities;
}

std::vector<StringList> LatticeBatch::Likely(const double* scores, size_t count, double beam) {
  std::vector<StringList> lists;
  for (size_t input = 0; input < size(); ++input) {
    lists.push_back(edit::BestOutputs(Normalized(input, scores), vocabulary_->corpus.vocabulary(),
                                      count, beam));
  }
  return lists;
}

Machine LatticeBatch::Send(const double* scores, const std::vector<double>& log_weights) {
  Machine machine;
  for (size_t input = 0; input < size(); ++input) {
    const auto& [source, target, text] = queries_[input];
    edit::AddOutputs({Normalized(input, scores), {}, 1},
                     log_weights.at(input) + edit::EditBackoff::kLogRest,
                     vocabulary_->corpus.vocabulary(), machine);
    vocabulary_->backoff[target].AddOutputs(text, log_weights[input] + edit::EditBackoff::kLogShare,
                                            machine);
  }
  return machine;
}

}  // namespace stringbp::neural
