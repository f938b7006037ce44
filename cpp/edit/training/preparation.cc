#include "edit/training/preparation.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/parallel.h"
#include "edit/alignment/segmenter.h"

namespace stringbp::edit {
namespace {

constexpr size_t kAlignerExamples = 2'000;
// Where fewer rows than this share their neighbour's edit script, the strings are related sound by
// sound rather than by affixes, and there is much more to learn of each pair of columns.
constexpr double kLeastAffixal = 0.15;

WordPair WordsOf(const EditCorpus& corpus, const CellPair& example) {
  const auto [row, source, target] = example;
  return {corpus.form(row, source)->symbols, corpus.form(row, target)->symbols};
}

// An insertion goes with the symbol before it. With `affixes`, all that is written before the first
// copy goes with the start mark, and all after the last with the end mark.
Cuts CutsOf(const std::vector<Edit>& edits, size_t input_length, bool affixes) {
  size_t stem_begin = 0, stem_end = edits.size();
  if (affixes) {
    stem_begin = std::find(edits.begin(), edits.end(), Edit::kCopy) - edits.begin();
    stem_end = edits.rend() - std::find(edits.rbegin(), edits.rend(), Edit::kCopy);
  }
  Cuts cuts(input_length + 2);
  for (size_t i = 0, read = 0; i < edits.size(); ++i) {
    const bool in_suffix = i >= stem_end || read == input_length;
    read += edits[i] != Edit::kInsert;
    cuts[in_suffix ? input_length + 1 : i < stem_begin ? 0 : read] += edits[i] != Edit::kDelete;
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

// Pairs of columns with few rows have no say, since their scripts have had little chance to repeat.
bool IsAffixal(const Aligner& aligner, const Reliability& reliability,
               const std::vector<CellPair>& examples) {
  double margin = 0;
  for (const auto& [row, source, target] : examples) {
    if (reliability.rows(source, target) >= 20)
      margin += reliability(source, target) - kLeastAffixal;
  }
  return aligner.copies_often() && margin >= 0;
}

std::vector<RewriteTable::Path> LearnRewrites(const EditCorpus& corpus, const Aligner& aligner,
                                              const Reliability& reliability,
                                              const std::vector<CellPair>& examples, Folds folds,
                                              int threads, RewriteTable& rewrite_table) {
  const bool affixes = IsAffixal(aligner, reliability, examples);
  // One table may have both inflections and pronunciations.
  const auto by_sounds = [&](const CellPair& example) {
    const auto [row, source, target] = example;
    return !affixes ||
           (reliability.rows(source, target) >= 50 && reliability(source, target) <= 0.05);
  };
  std::vector<Cuts> alignments(examples.size());
  ParallelFor(examples.size(), threads, [&](size_t i) {
    const CellPair& example = examples[i];
    const auto [x, y] = WordsOf(corpus, example);
    const std::vector<Edit> edits = aligner.Align(x, y);
    // A word with nothing of its source is learned whole only if it recurs, as an auxiliary does.
    const bool copies = std::count(edits.begin(), edits.end(), Edit::kCopy) > 0;
    alignments[i] = CutsOf(
        edits, x.size(),
        copies ? !by_sounds(example) : affixes && corpus.Recurs(example.row, example.target));
  });

  std::map<std::pair<int, int>, std::vector<Segmented>> by_pair;
  for (size_t i = 0; i < examples.size(); ++i) {
    if (!by_sounds(examples[i])) continue;
    by_pair[{examples[i].source, examples[i].target}].push_back(
        {WordsOf(corpus, examples[i]), &alignments[i]});
  }
  const std::vector<std::pair<std::pair<int, int>, std::vector<Segmented>>> groups(by_pair.begin(),
                                                                                   by_pair.end());
  ParallelFor(groups.size(), threads, [&](size_t i) { Resegment(aligner, groups[i].second); });
  return rewrite_table.Learn(examples, alignments, folds);
}

}  // namespace stringbp::edit
