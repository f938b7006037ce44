#include "edit/data/symbol_classes.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "base/parallel.h"
#include "base/random.h"
#include "edit/data/vocabulary.h"

namespace stringbp::edit {
namespace {

static_assert(kVowel == kFirstSymbol);

constexpr int kRestarts = 6;
constexpr int kMaxPasses = 10;

struct Bigram {
  Symbol left, right;
  double count;
};

double XLogX(double x) { return x > 0 ? x * std::log(x) : 0; }

// For each symbol, the bigrams that it is part of.
std::vector<std::vector<Bigram>> CountBigrams(const std::vector<StringView>& words,
                                              size_t symbols) {
  std::unordered_map<uint64_t, double> counts;
  for (const StringView word : words) {
    for (size_t i = 1; i < word.size(); ++i) ++counts[word[i - 1] * symbols + word[i]];
  }
  std::vector<std::vector<Bigram>> bigrams(symbols);
  for (const auto& [key, count] : counts) {
    const Bigram bigram{Symbol(key / symbols), Symbol(key % symbols), count};
    if (bigram.left == bigram.right) continue;  // Doubling says nothing of a symbol's class.
    bigrams[bigram.left].push_back(bigram);
    bigrams[bigram.right].push_back(bigram);
  }
  return bigrams;
}

// An assignment of symbols to classes, with the class-bigram counts that it implies.
class Clustering {
 public:
  Clustering(const std::vector<std::vector<Bigram>>& bigrams, size_t count, Random& random)
      : bigrams_(bigrams), count_(count), classes_(bigrams.size()), table_(count * count) {
    for (auto& value : classes_) value = random.Next() % count;
    for (size_t symbol = 0; symbol < classes_.size(); ++symbol) Tally(symbol, 0.5);
  }

  // Moves each symbol in turn to its best class, and says whether any moved.
  bool Exchange() {
    bool moved = false;
    for (size_t symbol = kFirstSymbol; symbol < classes_.size(); ++symbol) {
      CheckInterrupt();
      const uint32_t before = classes_[symbol];
      uint32_t best = before;
      double best_fit = Fit();
      for (uint32_t other = 0; other < count_; ++other) {
        if (other == before) continue;
        Move(symbol, other);
        if (const double fit = Fit(); fit > best_fit + 1e-6) best = other, best_fit = fit;
      }
      Move(symbol, best);
      moved |= best != before;
    }
    return moved;
  }

  // The log-likelihood, up to a constant.
  double Fit() const {
    double fit = 0;
    for (size_t i = 0; i < count_; ++i) {
      double as_left = 0, as_right = 0;
      for (size_t j = 0; j < count_; ++j) {
        fit += XLogX(table_[i * count_ + j]);
        as_left += table_[i * count_ + j];
        as_right += table_[j * count_ + i];
      }
      fit -= XLogX(as_left) + XLogX(as_right);
    }
    return fit;
  }

  const SymbolClasses& classes() const { return classes_; }

 private:
  void Tally(size_t symbol, double scale) {
    for (const auto& [left, right, count] : bigrams_[symbol]) {
      table_[classes_[left] * count_ + classes_[right]] += scale * count;
    }
  }

  void Move(size_t symbol, uint32_t to) {
    Tally(symbol, -1);
    classes_[symbol] = to;
    Tally(symbol, 1);
  }

  const std::vector<std::vector<Bigram>>& bigrams_;
  size_t count_;
  SymbolClasses classes_;
  std::vector<double> table_;
};

}  // namespace

SymbolClasses InduceClasses(const std::vector<StringView>& words, size_t symbols, size_t count) {
  const auto bigrams = CountBigrams(words, symbols);
  Random random(0);
  SymbolClasses classes;
  double best_fit = 0;
  for (int restart = 0; restart < kRestarts; ++restart) {
    Clustering clustering(bigrams, count, random);
    for (int pass = 0; pass < kMaxPasses && clustering.Exchange(); ++pass) continue;
    if (restart == 0 || clustering.Fit() > best_fit + 1e-6) {
      best_fit = clustering.Fit();
      classes = clustering.classes();
    }
  }

  std::vector<double> mass(count), members(count, 1e-9);
  for (size_t symbol = kFirstSymbol; symbol < symbols; ++symbol) {
    ++members[classes[symbol]];
    for (const Bigram& bigram : bigrams[symbol]) mass[classes[symbol]] += bigram.count;
  }
  std::vector<uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
    return mass[a] / members[a] > mass[b] / members[b];
  });
  for (auto& value : classes) {
    value = kVowel + (std::find(order.begin(), order.end(), value) - order.begin());
  }
  std::iota(classes.begin(), classes.begin() + kFirstSymbol, 0);
  return classes;
}

}  // namespace stringbp::edit
