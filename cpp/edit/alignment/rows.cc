#include "edit/alignment/rows.h"

#include <cmath>
#include <map>

#include "base/parallel.h"
#include "edit/alignment/model_matches.h"

namespace stringbp::edit {
namespace {

// Bounds the log-odds of a model, which was trained to predict words and is surer than it is right.
constexpr float kModelSmoothing = 0.1;

// Aligns one of each set of equal words, and gives the others its places. With `columns`, words are
// equal only within a column.
Places AlignDistinct(const std::vector<String>& words, const std::vector<int>* columns,
                     const Comparer& compare, const MergeWeights& weights) {
  std::map<std::pair<StringView, int>, size_t> numbers;
  std::vector<size_t> distinct, lengths, number_of_word;
  for (size_t i = 0; i < words.size(); ++i) {
    const auto [entry, is_new] =
        numbers.try_emplace({words[i], columns ? columns->at(i) : 0}, distinct.size());
    if (is_new) {
      distinct.push_back(i);
      lengths.push_back(words[i].size());
    }
    number_of_word.push_back(entry->second);
  }
  const Places of_distinct = AlignAll(
      [&](size_t a, size_t b) { return compare(distinct[a], distinct[b]); }, lengths, weights);
  Places places;
  for (const size_t number : number_of_word) places.push_back(of_distinct[number]);
  return places;
}

}  // namespace

std::vector<Places> AlignRows(const std::vector<std::vector<String>>& rows, const PairCrf& crf,
                              const MergeWeights& weights, const Model* model,
                              const std::vector<std::vector<int>>& columns, int threads) {
  std::vector<Places> alignments(rows.size());
  ParallelFor(rows.size(), threads, [&](size_t row) {
    const std::vector<String>& words = rows[row];
    const std::vector<int>* numbers = model ? &columns.at(row) : nullptr;
    std::vector<PairCrf::Word> described;
    for (const String& word : words) described.push_back(crf.Describe(word));
    const auto compare = [&](size_t a, size_t b) {
      MatchMatrix prior;
      if (model)
        prior = MatchPosteriorsUnder(*model, words[a], (*numbers)[a], words[b], (*numbers)[b]);
      for (float& p : prior) p = std::log((p + kModelSmoothing) / (1 - p + kModelSmoothing));
      return crf.Compare(described[a], described[b], prior);
    };
    alignments[row] = AlignDistinct(words, numbers, compare, weights);
  });
  return alignments;
}

}  // namespace stringbp::edit
