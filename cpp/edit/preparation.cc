#include "edit/preparation.h"

#include <algorithm>

namespace stringbp::edit {
namespace {

constexpr size_t kAlignerExamples = 2'000;
// Where fewer rows than this share their neighbour's edit script, the strings are related sound by
// sound rather than by affixes, and there is much more to learn of each pair of columns.
constexpr double kLeastAffixal = 0.15;

}  // namespace

Aligner FitAligner(const Corpus& corpus, const std::vector<Example>& examples) {
  std::vector<WordPair> pairs;
  for (size_t i = 0; i < std::min(examples.size(), kAlignerExamples); ++i) {
    const auto [row, source, target] = examples[i];
    pairs.emplace_back(corpus.form(row, source)->symbols, corpus.form(row, target)->symbols);
  }
  return {pairs, corpus.vocabulary().size()};
}

// Pairs of columns with few rows have no say, since their scripts have had little chance to repeat.
bool IsAffixal(const Aligner& aligner, const Reliability& reliability,
               const std::vector<Example>& examples) {
  double margin = 0;
  for (const auto& [row, source, target] : examples) {
    if (reliability.rows(source, target) >= 20)
      margin += reliability(source, target) - kLeastAffixal;
  }
  return aligner.copies_often() && margin >= 0;
}

std::vector<Inventory::Path> LearnRewrites(const Corpus& corpus, const Aligner& aligner,
                                           const Reliability& reliability,
                                           const std::vector<Example>& examples, Folds folds,
                                           int threads, Inventory& inventory) {
  const bool affixes = IsAffixal(aligner, reliability, examples);
  const auto has_affixes = [&](const Example& example, bool copies) {
    const auto [row, source, target] = example;
    // A word with nothing of its source is learned whole only if it recurs, as an auxiliary does.
    if (!copies) return affixes && corpus.Recurs(row, target);
    // One table may have both inflections and pronunciations.
    return affixes && (reliability.rows(source, target) < 50 || reliability(source, target) > 0.05);
  };
  return inventory.Learn(aligner, examples, has_affixes, folds, threads);
}

}  // namespace stringbp::edit
