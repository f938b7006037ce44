// Cross-validation: which items each of several learners leaves out.
#pragma once

namespace stringbp::edit {

// Items are dealt into kMaxCount shares, and each of `count` learners leaves out one.
struct Folds {
  static constexpr int kMaxCount = 8;
  static constexpr int kNone = -1;

  int count = 0;

  // The fold of an item, or kNone if every learner sees it.
  int Of(int item) const {
    return item >= 0 && item % kMaxCount < count ? item % kMaxCount : kNone;
  }
  bool Hides(int fold, int item) const { return fold != kNone && Of(item) == fold; }
};

}  // namespace stringbp::edit
