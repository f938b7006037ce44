#include "paradigms/stems.h"

#include <algorithm>

namespace stringbp::paradigms {
namespace {

// One more shared symbol is worth a gap of three symbols, as in a root's consonants, but not four.
constexpr int kMatch = 20, kOpenGap = 7, kGapSymbol = 4;

// The best scores of alignments that end at one pair of positions, in a match or in a gap.
struct Scores {
  int match = 0, gap = 0;

  int best() const { return std::max(match, gap); }
  int after_skip() const { return std::max(match - kOpenGap, gap) - kGapSymbol; }
};

}  // namespace

std::vector<Run> CommonRuns(StringView x, StringView y) {
  const int rows = x.size(), width = y.size() + 1;
  std::vector<Scores> table((rows + 1) * width);
  const auto at = [&](int i, int j) -> Scores& { return table[i * width + j]; };
  int i = 0, j = 0;
  for (int row = 1; row <= rows; ++row) {
    for (int column = 1; column < width; ++column) {
      const Scores& diagonal = at(row - 1, column - 1);
      Scores& here = at(row, column);
      if (x[row - 1] == y[column - 1]) here.match = diagonal.best() + kMatch;
      here.gap = std::max({0, diagonal.after_skip(), at(row - 1, column).after_skip(),
                           at(row, column - 1).after_skip()});
      if (here.match > at(i, j).match) i = row, j = column;
    }
  }

  std::vector<Run> runs;
  for (int score = at(i, j).match; score > 0; score = at(i, j).best()) {
    Run run{i, j, 0};
    for (; score > 0 && score == at(i, j).match; score -= kMatch) run = {--i, --j, run.length + 1};
    runs.push_back(run);
    while (score > 0) {  // Back through the gap, to the match that opened it.
      if (at(i - 1, j - 1).after_skip() == score) {
        --i, --j;
      } else {
        --(at(i - 1, j).after_skip() == score ? i : j);
      }
      score += kGapSymbol;
      if (at(i, j).match - kOpenGap == score) break;
    }
  }
  std::reverse(runs.begin(), runs.end());
  return runs;
}

Segmentation Segment(const std::vector<String>& forms) {
  const String& base = *std::min_element(
      forms.begin(), forms.end(), [](const auto& a, const auto& b) { return a.size() < b.size(); });
  // Where each symbol of the base is in each form, or -1.
  std::vector<std::vector<int>> places(forms.size(), std::vector<int>(base.size(), -1));
  for (size_t f = 0; f < forms.size(); ++f) {
    for (const Run& run : CommonRuns(base, forms[f])) {
      for (int i = 0; i < run.length; ++i) places[f][run.x + i] = run.y + i;
    }
  }

  Segmentation result{{}, std::vector<std::vector<String>>(forms.size())};
  std::vector<int> read(forms.size());
  for (size_t i = 0; i < base.size(); ++i) {
    bool is_shared = true, continues = !result.stem.empty();
    for (size_t f = 0; f < forms.size(); ++f) {
      is_shared &= places[f][i] >= 0;
      continues &= places[f][i] == read[f];
    }
    if (!is_shared) continue;
    if (!continues) result.stem.emplace_back();
    result.stem.back() += base[i];
    for (size_t f = 0; f < forms.size(); ++f) {
      const int place = places[f][i];
      if (!continues) result.exponents[f].push_back(forms[f].substr(read[f], place - read[f]));
      read[f] = place + 1;
    }
  }
  for (size_t f = 0; f < forms.size(); ++f) result.exponents[f].push_back(forms[f].substr(read[f]));
  return result;
}

}  // namespace stringbp::paradigms
