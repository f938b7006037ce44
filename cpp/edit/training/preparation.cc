#include "edit/training/preparation.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/parallel.h"
#include "edit/alignment/segmenter.h"

namespace stringbp::edit {
namespace {

constexpr size_t kAlignerExamples = 2'000;

WordPair WordsOf(const EditCorpus& corpus, const CellPair& example) {
  const auto [row, source, target] = example;
  return {corpus.form(row, source)->symbols, corpus.form(row, target)->symbols};
}

// An insertion goes with the symbol before it, or after the last symbol with the end mark.
Cuts CutsOf(const std::vector<Edit>& edits, size_t input_length) {
  Cuts cuts(input_length + 2);
  size_t read = 0;
  for (const Edit edit : edits) {
    const bool is_past_end = read == input_length;
    read += edit != Edit::kInsert;
    cuts[read + is_past_end] += edit != Edit::kDelete;
  }
  std::partial_sum(cuts.begin(), cuts.end(), cuts.begin());
  return cuts;
}

}  // namespace

Aligner FitAligner(const EditCorpus& corpus, const std::vector<CellPair>& examples) {
  std::vector<WordPair> pairs;
  for (size_t i = 0; i < std::min(examples.size(), kAlignerExamples); ++i) {
    pairs.push_back(WordsOf(corpus, examples[i]));
  }
  return {pairs, corpus.vocabulary().size()};
}

std::vector<RewriteTable::Path> LearnRewrites(const EditCorpus& corpus, const Aligner& aligner,
                                              const std::vector<CellPair>& examples, Folds folds,
                                              int threads, RewriteTable& rewrite_table) {
  std::vector<Cuts> alignments(examples.size());
  ParallelFor(examples.size(), threads, [&](size_t i) {
    const auto [x, y] = WordsOf(corpus, examples[i]);
    alignments[i] = CutsOf(aligner.Align(x, y), x.size());
  });

  std::map<std::pair<int, int>, std::vector<Segmented>> by_pair;
  for (size_t i = 0; i < examples.size(); ++i) {
    by_pair[{examples[i].source, examples[i].target}].push_back(
        {WordsOf(corpus, examples[i]), &alignments[i]});
  }
  const std::vector<std::pair<std::pair<int, int>, std::vector<Segmented>>> groups(by_pair.begin(),
                                                                                   by_pair.end());
  ParallelFor(groups.size(), threads, [&](size_t i) { Resegment(aligner, groups[i].second); });
  return rewrite_table.Learn(examples, alignments, folds);
}

}  // namespace stringbp::edit
