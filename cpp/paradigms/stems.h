// What the forms of one word have in common.
#pragma once

#include <vector>

#include "base/strings.h"

namespace stringbp::paradigms {

// x[x, x + length) equals y[y, y + length).
struct Run {
  int x, y, length;
};

// A long common subsequence with few and short gaps, as its runs from left to right. It is a local
// alignment (Smith and Waterman 1981) with affine gaps, so affixes cost nothing. O(|x| |y|).
std::vector<Run> CommonRuns(StringView x, StringView y);

// Forms cut around the pieces of stem that they all share: form f is
// exponents[f][0] stem[0] exponents[f][1] ... stem.back() exponents[f].back().
struct Segmentation {
  std::vector<String> stem;
  std::vector<std::vector<String>> exponents;
};

// The stem is what the shortest form shares with each of the others. There must be a form.
Segmentation Segment(const std::vector<String>& forms);

}  // namespace stringbp::paradigms
