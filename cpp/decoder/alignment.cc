#include "decoder/alignment.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "base/errors.h"
#include "base/parallel.h"

namespace stringbp::decoder {
namespace {

constexpr int kRounds = 4;
constexpr size_t kMaxSymbols = 512;  // In a larger alphabet, symbols share their costs.
constexpr float kImpossible = 1e20f;

// The insertions and deletions between each prefix of x and each of y, at [i * (|y| + 1) + j].
std::vector<int> PrefixDistances(StringView x, StringView y) {
  const size_t width = y.size() + 1;
  std::vector<int> grid((x.size() + 1) * width);
  for (size_t i = 0, cell = 0; i <= x.size(); ++i) {
    for (size_t j = 0; j < width; ++j, ++cell) {
      grid[cell] = i == 0 || j == 0       ? i + j
                   : x[i - 1] == y[j - 1] ? grid[cell - width - 1]
                                          : 1 + std::min(grid[cell - 1], grid[cell - width]);
    }
  }
  return grid;
}

Symbol Before(StringView word, size_t i) { return i > 0 ? word[i - 1] : edit::kStart; }

// Calls visit(edit, i, j) with the places in x and y at which each edit starts.
template <typename Visit>
void Walk(const std::vector<Edit>& edits, Visit visit) {
  size_t i = 0, j = 0;
  for (const Edit edit : edits) {
    visit(edit, i, j);
    i += edit != Edit::kInsert, j += edit != Edit::kDelete;
  }
}

}  // namespace

Repeat BestRepeat(StringView x, StringView y) {
  const int n = x.size(), m = y.size();
  const auto heads = PrefixDistances(x, y);
  const auto tails = PrefixDistances(String(x.rbegin(), x.rend()), String(y.rbegin(), y.rend()));
  Repeat best;
  std::tuple least{heads.back(), 0, 0};
  for (int cut = 1; cut < m; ++cut) {
    const auto tail = [&](int begin) { return tails[(n - begin) * (m + 1) + m - cut]; };
    for (int end = 1, begin = 0; end <= n; ++end) {
      if (tail(end - 1) <= tail(begin)) begin = end - 1;
      const std::tuple cost{heads[end * (m + 1) + cut] + tail(begin), end - begin,
                            std::min(begin, n - end)};
      if (cost < least) least = cost, best = {begin, end};
    }
  }
  return best;
}

size_t PairHmm::Emission(int state, Symbol first, Symbol second) const {
  const auto place = [](Symbol symbol) { return edit::Vocabulary::Known(symbol) % kMaxSymbols; };
  return kStates * kStates + (state * symbols_ + place(first)) * symbols_ + place(second);
}

size_t PairHmm::Size() const { return Emission(kEdge, 0, 0); }

PairHmm::PairHmm(std::vector<float> costs, size_t symbols)
    : symbols_(std::min(symbols, kMaxSymbols)), costs_(std::move(costs)) {
  if (costs_.size() != Size()) throw InputError("the alignment costs do not fit the alphabet");
}

PairHmm::PairHmm(const std::vector<WordPair>& pairs, size_t symbols)
    : symbols_(std::min(symbols, kMaxSymbols)) {
  const edit::Aligner memoryless(pairs, symbols);
  std::vector<std::vector<Edit>> edits;
  std::vector<int> surplus(symbols);  // Of a symbol's substitutions over its copies.
  for (const WordPair& pair : pairs) {
    Walk(edits.emplace_back(memoryless.Align(pair.first, pair.second)),
         [&](Edit edit, size_t i, size_t) {
           if (edit == Edit::kCopy) --surplus[pair.first[i]];
           if (edit == Edit::kSubstitute) ++surplus[pair.first[i]];
         });
  }
  std::vector<bool> is_replaced;
  for (const int count : surplus) is_replaced.push_back(count > 0);
  for (int round = 0;; ++round) {
    Estimate(pairs, edits, is_replaced);
    if (round == kRounds) break;
    CheckInterrupt();
    for (size_t i = 0; i < pairs.size(); ++i) edits[i] = Align(pairs[i].first, pairs[i].second);
  }
}

// Only a symbol that `is_replaced` more often than copied, as a letter is by its sound, has
// substitutions. Those of other symbols count as a deletion and an insertion.
void PairHmm::Estimate(const std::vector<WordPair>& pairs,
                       const std::vector<std::vector<Edit>>& edits,
                       const std::vector<bool>& is_replaced) {
  std::vector<float> counts(Size());
  for (size_t pair = 0; pair < pairs.size(); ++pair) {
    const StringView x = pairs[pair].first, y = pairs[pair].second;
    int state = kEdge, deleted = 0, inserted = 0;
    const auto enter = [&](int next) { ++counts[Transition(std::exchange(state, next), next)]; };
    const auto end_gap = [&](int next) {
      for (; deleted > 0; --deleted) enter(kDeletion);
      for (; inserted > 0; --inserted) enter(kInsertion);
      enter(next);
    };
    Walk(edits[pair], [&](Edit edit, size_t i, size_t j) {
      if (edit == Edit::kCopy || (edit == Edit::kSubstitute && is_replaced[x[i]])) {
        end_gap(kMatch);
        ++counts[Emission(kMatch, x[i], y[j])];
        return;
      }
      if (edit != Edit::kInsert) ++deleted, ++counts[Emission(kDeletion, Before(x, i), x[i])];
      if (edit != Edit::kDelete) ++inserted, ++counts[Emission(kInsertion, Before(y, j), y[j])];
    });
    end_gap(kEdge);
  }

  costs_.assign(Size(), kImpossible);
  for (int from = 0; from < kStates; ++from) {
    const float* row = &counts[Transition(from, 0)];
    const float total = std::accumulate(row, row + kStates, float(kStates));
    for (int to = 0; to < kStates; ++to)
      costs_[Transition(from, to)] = std::log(total / (row[to] + 1));
  }
  costs_[Transition(kInsertion, kDeletion)] = kImpossible;
  for (const State state : {kMatch, kDeletion, kInsertion}) {
    std::vector<float> firsts(symbols_), seconds(symbols_, 0.1f), followers(symbols_, 1);
    for (Symbol a = 0; a < symbols_; ++a) {
      for (Symbol b = 0; b < symbols_; ++b) {
        const float count = counts[Emission(state, a, b)];
        firsts[a] += count, seconds[b] += count, followers[a] += count > 0;
      }
    }
    const float total = std::accumulate(seconds.begin(), seconds.end(), 0.0f);
    for (Symbol a = 0; a < symbols_; ++a) {
      for (Symbol b = 0; b < symbols_; ++b) {
        const float count = counts[Emission(state, a, b)], unigram = seconds[b] / total;
        float probability = (count + followers[a] * unigram) / (firsts[a] + followers[a]);
        if (state == kMatch)
          probability = (count + (a == b ? 1 : is_replaced[a] * unigram)) / total;
        if (state == kDeletion && is_replaced[b]) probability = unigram;
        if (probability > 0) costs_[Emission(state, a, b)] = -std::log(probability);
      }
    }
  }
}

std::vector<Edit> PairHmm::Align(StringView x, StringView y) const {
  using Costs = std::array<float, kStates>;
  const size_t width = y.size() + 1;
  std::vector<Costs> grid((x.size() + 1) * width,
                          {kImpossible, kImpossible, kImpossible, kImpossible});
  grid[0][kEdge] = 0;
  // The cheapest state at a cell from which to enter `next`, and the cost then.
  const auto best_into = [&](size_t cell, int next) {
    std::pair best{grid[cell][0] + costs_[Transition(0, next)], 0};
    for (int state = 1; state < kStates; ++state) {
      const float cost = grid[cell][state] + costs_[Transition(state, next)];
      if (cost < best.first) best = {cost, state};
    }
    return best;
  };
  const size_t strides[] = {width + 1, width, 1};
  for (size_t i = 0, cell = 0; i <= x.size(); ++i) {
    for (size_t j = 0; j < width; ++j, ++cell) {
      const auto reach = [&](State state, Symbol first, Symbol second) {
        grid[cell][state] =
            best_into(cell - strides[state], state).first + costs_[Emission(state, first, second)];
      };
      if (i > 0 && j > 0) reach(kMatch, x[i - 1], y[j - 1]);
      if (i > 0) reach(kDeletion, Before(x, i - 1), x[i - 1]);
      if (j > 0) reach(kInsertion, Before(y, j - 1), y[j - 1]);
    }
  }
  std::vector<Edit> edits;
  int state = kEdge;
  for (size_t cell = grid.size() - 1; cell > 0; cell -= strides[state]) {
    state = best_into(cell, state).second;
    if (state != kMatch) {
      edits.push_back(state == kDeletion ? Edit::kDelete : Edit::kInsert);
    } else {
      edits.push_back(x[cell / width - 1] == y[cell % width - 1] ? Edit::kCopy : Edit::kSubstitute);
    }
  }
  std::reverse(edits.begin(), edits.end());
  return edits;
}

}  // namespace stringbp::decoder
