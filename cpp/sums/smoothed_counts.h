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
  struct Estimate {
    double probability;
    int depth;  // How many of the contexts, from the empty one on, have had this outcome.
  };

  SmoothedCounts(double constant, double per_follower)
      : constant_(constant), per_follower_(per_follower) {}

  // Counts `next` after `history` and after each of its suffixes. O(|history|).
  void Add(StringView history, Symbol next, double count) {
    Add(0, history.rbegin(), history.rend(), next, count);
  }

  // p(next | history), given its probability `base` under the model that the unigrams back off to.
  double Probability(StringView history, Symbol next, double base) const {
    return Get(0, history.rbegin(), history.rend(), next, base).probability;
  }

  // The general forms of those two. Each `condition`, which should be a hash, has a model of its
  // own. A context runs from its nearest symbol to `end`, and backs off by dropping the last.
  template <typename Iterator>
  void Add(uint64_t condition, Iterator nearest, Iterator end, uint64_t outcome, double count) {
    for (uint64_t context = condition;; context = Extended(context, *nearest++)) {
      Count& event = Require(Joint(context, outcome));
      const bool is_new = event.total == 0;
      event.total += count;
      Count& after = Require(context);
      after.total += count, after.followers += is_new;
      if (nearest == end) return;
    }
  }

  template <typename Iterator>
  Estimate Get(uint64_t condition, Iterator nearest, Iterator end, uint64_t outcome,
               double base) const {
    Estimate estimate{base, 0};
    for (uint64_t context = condition;; context = Extended(context, *nearest++)) {
      const Count after = Find(context);
      if (after.total <= 0) break;  // No longer context has been seen either.
      const double hits = Find(Joint(context, outcome)).total;
      const double added = constant_ + per_follower_ * after.followers;
      estimate.probability = (hits + added * estimate.probability) / (after.total + added);
      estimate.depth += hits > 0;
      if (nearest == end) break;
    }
    return estimate;
  }

 private:
  struct Count {
    double total = 0, followers = 0;
  };

  static uint64_t Extended(uint64_t context, Symbol added) { return Scramble(context + added + 1); }
  static uint64_t Joint(uint64_t context, uint64_t outcome) { return Scramble(context + ~outcome); }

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
