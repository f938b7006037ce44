// An interpolated n-gram model, from counts.
#pragma once

#include <vector>

#include "base/index_map.h"
#include "base/random.h"
#include "base/strings.h"

namespace stringbp {

// Each history's counts gain some more, which are spread as by the history one symbol shorter:
// `constant` of them (MacKay and Peto 1995), and `per_follower` for each different symbol that has
// followed it (Witten and Bell 1991). N-grams are known by 64-bit hashes.
class SmoothedCounts {
 public:
  SmoothedCounts(double constant, double per_follower)
      : constant_(constant), per_follower_(per_follower) {}

  // Counts `next` after `history` and after each of its suffixes. O(|history|).
  void Add(StringView history, Symbol next, double count) {
    ForEachSuffix(history, next, [&](uint64_t context, uint64_t ngram) {
      Count& event = Require(ngram);
      const bool is_new = event.total == 0;
      event.total += count;
      Count& after = Require(context);
      after.total += count, after.followers += is_new;
    });
  }

  // p(next | history), given its probability `base` under the model that the unigrams back off to.
  double Probability(StringView history, Symbol next, double base) const {
    ForEachSuffix(history, next, [&](uint64_t context, uint64_t ngram) {
      const Count after = Find(context);
      const double added = constant_ + per_follower_ * after.followers;
      if (after.total > 0) base = (Find(ngram).total + added * base) / (after.total + added);
    });
    return base;
  }

 private:
  struct Count {
    double total = 0, followers = 0;
  };

  // Calls visit(a suffix's key, the key of `next` after it), from the empty suffix up.
  template <typename Visit>
  static void ForEachSuffix(StringView history, Symbol next, Visit visit) {
    uint64_t context = 0;
    for (size_t left = history.size();; context = Scramble(context + history[--left] + 1)) {
      visit(context, Scramble(context + ~uint64_t{next}));
      if (left == 0) return;
    }
  }

  Count& Require(uint64_t key) {
    const uint32_t place = places_.Insert(key, counts_.size());
    return place < counts_.size() ? counts_[place] : counts_.emplace_back();
  }
  Count Find(uint64_t key) const {
    const uint32_t* place = places_.Get(key);
    return place ? counts_[*place] : Count();
  }

  double constant_, per_follower_;
  IndexMap places_;
  std::vector<Count> counts_;
};

}  // namespace stringbp
