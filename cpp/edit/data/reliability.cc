#include "edit/data/reliability.h"

#include <algorithm>
#include <unordered_map>

#include "base/parallel.h"

namespace stringbp::edit {

Reliability::Reliability(const EditCorpus& corpus, Folds folds, int fold)
    : columns_(corpus.columns()),
      probabilities_(size_t{1} * columns_ * columns_),
      rows_(probabilities_.size()) {
  struct Tally {
    float hits = 0, trials = 0, rows = 0;
  };
  std::unordered_map<uint64_t, Tally> parallels;
  std::vector<float>& hits = probabilities_;  // Smoothed in place below.
  std::vector<uint32_t> last_script(columns_);
  std::vector<char> alike(columns_);
  std::vector<size_t> alike_pairs;
  for (int source = 0; source < columns_; ++source) {
    CheckInterrupt();
    std::fill(alike.begin(), alike.end(), true);
    const std::vector<int>& order = corpus.by_suffix(source);
    for (size_t i = 0; i < order.size(); ++i) {
      // In this order the rows lie all over memory, so later ones are fetched in two stages.
      const auto later = [&](size_t steps) { return order[std::min(i + steps, order.size() - 1)]; };
      __builtin_prefetch(&corpus.rows()[later(16)]);
      const Cell* cells = corpus.rows()[later(8)].cells.data();
      __builtin_prefetch(cells), __builtin_prefetch(cells + 1);
      const int index = order[i];
      const Row& row = corpus.rows()[index];
      if (folds.Hides(fold, row.item)) continue;
      const uint32_t bag = corpus.bag(index, source);
      for (const auto& [target, form] : row.cells) {
        const size_t pair = Index(source, target);
        hits[pair] += rows_[pair]++ > 0 && last_script[target] == form.bag - bag;
        last_script[target] = form.bag - bag;
        alike[target] &= form.bag == bag;
      }
    }
    for (int target = 0; target < columns_; ++target) {
      if (rows(source, target) == 0) continue;
      if (alike[target]) alike_pairs.push_back(Index(source, target));
      Tally& tally = parallels[corpus.TagChange(source, target)];
      tally.hits += hits[Index(source, target)];
      tally.trials += rows(source, target) - 1;
      tally.rows += rows(source, target);
    }
  }

  // A pair's prior is a little below its parallels' rate, or else falls with the tags that change.
  constexpr float kPriorRows = 2;
  for (int source = 0; source < columns_; ++source) {
    CheckInterrupt();
    for (int target = 0; target < columns_; ++target) {
      const size_t pair = Index(source, target);
      const float own_rows = rows_[pair], trials = std::max(own_rows - 1, 0.0f);
      float prior = 0.6f / (2 + corpus.TagDistance(source, target));
      const auto found = parallels.find(corpus.TagChange(source, target));
      if (found == parallels.end()) {
        prior /= 10;
      } else if (const Tally& all = found->second; all.rows > own_rows) {
        prior = 0.8f * (all.hits - hits[pair] + 2 * prior) / (all.trials - trials + 2);
      }
      if (own_rows == 0) prior *= 0.6f;
      probabilities_[pair] = (hits[pair] + kPriorRows * prior) / (trials + kPriorRows);
    }
  }
  // Columns that have always been spelled alike seldom turn out to differ.
  for (const size_t pair : alike_pairs) probabilities_[pair] += (1 - probabilities_[pair]) * 0.5f;
}

std::vector<const Cell*> Reliability::BestSources(const Row& row, int target, size_t count) const {
  std::vector<std::pair<float, const Cell*>> ranked;
  ranked.reserve(row.cells.size());
  for (const Cell& cell : row.cells) {
    if (cell.column != target) ranked.emplace_back(-(*this)(cell.column, target), &cell);
  }
  count = std::min(count, ranked.size());
  std::partial_sort(ranked.begin(), ranked.begin() + count, ranked.end());
  std::vector<const Cell*> best(count);
  for (size_t i = 0; i < count; ++i) best[i] = ranked[i].second;
  return best;
}

}  // namespace stringbp::edit
