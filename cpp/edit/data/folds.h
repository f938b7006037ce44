// Cross-validation: which items each of several fold models leaves out.
#pragma once

namespace stringbp::edit {

// Items are dealt into kMaxCount shares, and each of `count` fold models leaves out one.
struct Folds {
  static constexpr int kMaxCount = 8;
  static constexpr int kNone = -1;

  int count = 0;

  // The fold of an item, or kNone if every fold model sees it.
  int Of(int item) const {
    return item >= 0 && item % kMaxCount < count ? item % kMaxCount : kNone;
  }
  bool Hides(int fold, int item) const { return fold != kNone && Of(item) == fold; }
};

}  // namespace stringbp::edit
