// Conditional probabilities from counts, with Witten-Bell interpolation over shorter contexts.
#pragma once

#include <cstdint>
#include <vector>

#include "base/index_map.h"
#include "base/strings.h"
#include "edit/data/hashing.h"

namespace stringbp::paradigms {

// Holds any number of distributions, each under its own `condition`. A context lists its nearest
// symbol first, and backs off by dropping the last.
class BackoffCounts {
 public:
  struct Estimate {
    double probability;
    int depth;  // How many of the contexts, from the empty one on, have had this outcome.
  };

  void Add(uint64_t condition, StringView context, uint64_t outcome) {
    for (size_t depth = 0;; condition = edit::Mix(condition, context[depth++])) {
      const bool is_new = Entry(Joint(condition, outcome)).total++ == 0;
      Count& seen = Entry(condition);
      ++seen.total;
      seen.outcomes += is_new;
      if (depth == context.size()) return;
    }
  }

  // `base` is the outcome's probability where nothing has been counted.
  Estimate Get(uint64_t condition, StringView context, uint64_t outcome, double base) const {
    Estimate estimate{base, 0};
    for (size_t depth = 0;; condition = edit::Mix(condition, context[depth++])) {
      const uint32_t* place = places_.Get(condition);
      if (!place) break;
      const Count& seen = counts_[*place];
      const uint32_t* joint = places_.Get(Joint(condition, outcome));
      const double hits = joint ? counts_[*joint].total : 0, unseen = kSmoothing * seen.outcomes;
      estimate.probability = (hits + unseen * estimate.probability) / (seen.total + unseen);
      estimate.depth += hits > 0;
      if (depth == context.size()) break;
    }
    return estimate;
  }

 private:
  // The weight of the shorter context, for each different outcome seen in the longer one.
  static constexpr double kSmoothing = 2;

  struct Count {
    uint32_t total = 0, outcomes = 0;
  };

  static uint64_t Joint(uint64_t condition, uint64_t outcome) {
    return edit::Mix(~condition, 0, outcome);
  }
  Count& Entry(uint64_t key) {
    const uint32_t place = places_.Insert(key, counts_.size());
    if (place == counts_.size()) counts_.emplace_back();
    return counts_[place];
  }

  IndexMap places_;
  std::vector<Count> counts_;
};

}  // namespace stringbp::paradigms
