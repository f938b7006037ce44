#include "edit/training/sampling.h"

#include <algorithm>
#include <cmath>

#include "base/parallel.h"

namespace stringbp::edit {
namespace {

// Longer strings cost more than they teach, unless there is nothing else.
constexpr size_t kMaxLength = 200;
constexpr size_t kMaxSourcesPerCell = 12;
constexpr int kFewColumns = 4;
constexpr size_t kLeastExamples = 500;

bool IsShort(const EditCorpus& corpus, const CellPair& example) {
  return corpus.form(example.row, example.source)->symbols.size() <= kMaxLength &&
         corpus.form(example.row, example.target)->symbols.size() <= kMaxLength;
}

}  // namespace

std::vector<CellPair> SampleExamples(const EditCorpus& corpus, const Reliability& reliability,
                                     const Edges& edges, size_t budget, Random& random) {
  std::vector<std::pair<int, int>> cells;  // Row and column.
  for (size_t row = 0; row < corpus.rows().size(); ++row) {
    if (corpus.rows()[row].cells.size() < 2) continue;
    for (const Cell& cell : corpus.rows()[row].cells) cells.emplace_back(row, cell.column);
  }
  random.Shuffle(cells);
  cells.resize(std::min(cells.size(), corpus.columns() > kFewColumns ? budget / 2 : budget));
  const size_t most =
      std::min((budget - 1) / std::max<size_t>(cells.size(), 1) + 1, kMaxSourcesPerCell);

  std::vector<CellPair> examples, spare;
  std::vector<std::pair<double, const Cell*>> drawn;
  for (const auto& [row, target] : cells) {
    CheckInterrupt();
    // The least exponential keys are a draw without replacement, at odds that fall with the rank.
    drawn.clear();
    for (const Cell* cell : reliability.BestSources(corpus.rows()[row], target, corpus.columns())) {
      const bool is_edge = edges.pairs.count({cell->column, target});
      if (edges.exclusive && !is_edge && !edges.pairs.count({target, cell->column})) continue;
      const double rank = drawn.size() + 4;
      const double scale = is_edge ? 2 : rank * std::sqrt(rank);
      drawn.emplace_back(-std::log1p(-random.Uniform()) * scale, cell);
    }
    const size_t taken = std::min(most, drawn.size());
    std::partial_sort(drawn.begin(), drawn.begin() + taken, drawn.end());
    for (size_t i = 0; i < taken; ++i) {
      const CellPair example{row, drawn[i].second->column, target};
      // Among many pairs, one that always changes alike can be left to analogy.
      const double sure =
          corpus.columns() > 2 ? std::pow(reliability(example.source, target), 3) : 0;
      const bool skipped = random.Uniform() < 0.95 * sure || !IsShort(corpus, example);
      (skipped ? spare : examples).push_back(example);
    }
  }
  random.Shuffle(spare);
  for (size_t i = 0; i < spare.size() && examples.size() < kLeastExamples; ++i) {
    if (IsShort(corpus, spare[i])) examples.push_back(spare[i]);
  }
  if (examples.empty()) examples = spare;
  random.Shuffle(examples);
  return examples;
}

}  // namespace stringbp::edit
