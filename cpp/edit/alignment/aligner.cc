#include "edit/alignment/aligner.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/errors.h"
#include "base/log_math.h"
#include "base/parallel.h"
#include "edit/alignment/edit_grid.h"

namespace stringbp::edit {
namespace {

constexpr int kIterations = 6;
constexpr size_t kMaxTrainingLength = 40;  // Longer pairs cost much, and teach no more.
constexpr float kBreakCost = 2;
constexpr float kImpossible = -1e30f;

}  // namespace

template <typename Weight, typename Visit>
void Aligner::ForEachEdit(WordPair pair, Weight weight, EditLattice& grid, Visit visit) const {
  CheckInterrupt();
  const StringView x = pair.first, y = pair.second;
  struct Step {
    int i, j;
    Move move;
    size_t place;
  };
  std::vector<Step> steps;
  steps.reserve(3 * (x.size() + 1) * (y.size() + 1));
  const auto label = [&](int i, int j, Move move) -> int {
    const size_t place = Place(move == Move::kSecond ? 0 : x[i], move == Move::kFirst ? 0 : y[j]);
    Append(steps, {i, j, move, place});
    return steps.size() - 1;
  };
  BuildEditGrid(
      x.size(), y.size(), label, [&](int step) { return weight(steps[step].place); }, grid);
  if (Normalize(grid) == kLogZero) return;
  const std::vector<double> posteriors = ArcPosteriors(grid);
  for (size_t arc = 0; arc < posteriors.size(); ++arc) {
    if (grid.arcs[arc].label == kNoMove) continue;
    const auto [i, j, move, place] = steps[grid.arcs[arc].label];
    visit(i, j, move, place, posteriors[arc]);
  }
}

Aligner::Aligner(const std::vector<WordPair>& pairs, size_t symbols) : stride_(symbols | 1) {
  const size_t places = std::min(stride_ * stride_, kMaxPlaces);
  std::vector<double> prior(places, 0.01 / symbols);
  for (Symbol symbol = kUnknown; symbol < symbols; ++symbol) {
    prior[Place(symbol, 0)] = prior[Place(0, symbol)] = 0.01;
    prior[Place(symbol, symbol)] = 0.2;
  }
  std::vector<double> weights = prior;
  EditLattice grid;
  for (int iteration = 0; iteration <= kIterations; ++iteration) {
    std::vector<double> counts = prior;
    for (const auto& pair : pairs) {
      const size_t length = std::max(pair.first.size(), pair.second.size());
      if (iteration == 0 || length > kMaxTrainingLength) continue;
      ForEachEdit(
          pair, [&](size_t place) { return weights[place]; }, grid,
          [&](int, int, Move, size_t place, double posterior) { counts[place] += posterior; });
    }
    const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
    for (size_t i = 0; i < places; ++i) weights[i] = counts[i] / total;
  }
  std::vector<float> log_weights;
  for (const double weight : weights) log_weights.push_back(std::log(weight));
  SetWeights(std::move(log_weights), symbols);
}

Aligner::Aligner(std::vector<float> log_weights, size_t symbols) : stride_(symbols | 1) {
  if (log_weights.size() != std::min(stride_ * stride_, kMaxPlaces)) {
    throw InputError("the edit costs do not fit the vocabulary");
  }
  SetWeights(std::move(log_weights), symbols);
}

void Aligner::SetWeights(std::vector<float> log_weights, size_t symbols) {
  log_weights_ = std::move(log_weights);
  probabilities_.resize(log_weights_.size());
  for (size_t begin = 0; begin < probabilities_.size(); begin += stride_) {
    const size_t end = std::min(begin + stride_, probabilities_.size());
    float total = 0;
    for (size_t i = begin; i < end; ++i) total += probabilities_[i] = std::exp(log_weights_[i]);
    for (size_t i = begin; begin > 0 && i < end; ++i) probabilities_[i] /= total;
  }
  copy_rate_ = 0;
  for (Symbol symbol = kUnknown; symbol < symbols; ++symbol) {
    copy_rate_ += std::exp(log_weights_[Place(symbol, symbol)]);
  }
}

std::vector<float> Aligner::MatchPosteriors(StringView x, StringView y) const {
  std::vector<float> posteriors(x.size() * y.size());
  const auto weight = [&](size_t place) { return std::exp(log_weights_[place]); };
  EditLattice grid;
  ForEachEdit({x, y}, weight, grid, [&](int i, int j, Move move, size_t, double posterior) {
    if (move == Move::kBoth) posteriors[i * y.size() + j] = posterior;
  });
  return posteriors;
}

std::vector<Edit> Aligner::Align(StringView x, StringView y) const {
  const size_t shared = std::mismatch(x.begin(), x.end(), y.begin(), y.end()).first - x.begin();
  // A shared start is copied, where copying is usual and the start is too long to be an affix.
  const size_t skipped = copies_often() && shared >= 3 ? shared : 0;
  x.remove_prefix(skipped);
  y.remove_prefix(skipped);

  // The best scores that end in a copy and in a change.
  struct Scores {
    float copied, changed;
  };
  const size_t width = y.size() + 1;
  std::vector<Scores> grid((x.size() + 1) * width, {kImpossible, kImpossible});
  grid[0] = {0, skipped ? kImpossible : -kBreakCost};
  const auto before_change = [&](size_t cell) {
    return std::max(grid[cell].copied - kBreakCost, grid[cell].changed);
  };
  const auto best_change = [&](size_t i, size_t j) {
    const size_t cell = i * width + j;
    std::pair best{kImpossible, Edit::kInsert};
    const auto offer = [&](Edit edit, size_t from, size_t place) {
      // The margin settles ties the same way whatever the order of the sums.
      const float score = before_change(from) + log_weights_[place];
      if (score > best.first + 1e-3f) best = {score, edit};
    };
    if (j > 0) offer(Edit::kInsert, cell - 1, Place(0, y[j - 1]));
    if (i > 0) offer(Edit::kDelete, cell - width, Place(x[i - 1], 0));
    if (i > 0 && j > 0 && x[i - 1] != y[j - 1]) {
      offer(Edit::kSubstitute, cell - width - 1, Place(x[i - 1], y[j - 1]));
    }
    return best;
  };
  for (size_t i = 0; i <= x.size(); ++i) {
    for (size_t j = i == 0; j < width; ++j) {
      Scores& here = grid[i * width + j];
      here.changed = best_change(i, j).first;
      if (i > 0 && j > 0 && x[i - 1] == y[j - 1]) {
        const Scores& before = grid[(i - 1) * width + j - 1];
        here.copied =
            std::max(before.copied, before.changed) + log_weights_[Place(x[i - 1], x[i - 1])];
      }
    }
  }

  std::vector<Edit> edits;
  edits.reserve(skipped + x.size() + y.size());
  float charge = 0;  // What ending in a copy would cost the edit that follows.
  for (size_t i = x.size(), j = y.size(); i + j > 0;) {
    const Scores& here = grid[i * width + j];
    const Edit edit =
        here.copied - charge > here.changed + 1e-3f ? Edit::kCopy : best_change(i, j).second;
    edits.push_back(edit);
    charge = edit == Edit::kCopy ? 0 : kBreakCost;
    i -= edit != Edit::kInsert;
    j -= edit != Edit::kDelete;
  }
  edits.insert(edits.end(), skipped, Edit::kCopy);
  std::reverse(edits.begin(), edits.end());
  return edits;
}

}  // namespace stringbp::edit
