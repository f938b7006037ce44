#include "edit/multiple_alignment.h"

#include <algorithm>
#include <numeric>

#include "base/parallel.h"

namespace stringbp::edit {
namespace {

constexpr float kNegligible = 0.01;
// Two symbols share a column only if, on average, they are this likely to face each other.
constexpr float kLeastMatch = 0.05;
constexpr size_t kMaxThirds = 16;

using Matrix = std::vector<float>;
using Matches = std::vector<std::vector<Matrix>>;  // By first and second word.

Matches PairwiseMatches(const Aligner& aligner, const std::vector<String>& words) {
  Matches matches(words.size());
  for (size_t a = 0; a < words.size(); ++a) {
    for (const String& other : words)
      matches[a].push_back(aligner.MatchPosteriors(words[a], other));
  }
  return matches;
}

// If i faces k and k faces j, that speaks for i facing j.
Matrix ThroughThirds(const Matches& matches, const std::vector<String>& words, size_t a, size_t b) {
  CheckInterrupt();
  const size_t width = words[b].size(), step = words.size() / kMaxThirds + 1;
  Matrix sum = matches[a][b];
  for (float& value : sum) value *= 2;
  float votes = 2;
  for (size_t c = 0; c < words.size(); c += step) {
    if (c == a || c == b) continue;
    ++votes;
    const Matrix &left = matches[a][c], &right = matches[c][b];
    for (size_t cell = 0; cell < left.size(); ++cell) {
      if (left[cell] < kNegligible) continue;
      const size_t i = cell / words[c].size(), k = cell % words[c].size();
      for (size_t j = 0; j < width; ++j) sum[i * width + j] += left[cell] * right[k * width + j];
    }
  }
  for (float& value : sum) value /= votes;
  return sum;
}

// Words that are aligned with each other already.
struct Group {
  std::vector<size_t> members;
  size_t columns;
};

// Aligns the columns of two groups, moves their words' places to suit, and returns the union.
Group Merge(const Group& first, const Group& second, const Matches& matches, Places& places) {
  const size_t width = second.columns + 1;
  Matrix gain((first.columns + 1) * width,
              -kLeastMatch * first.members.size() * second.members.size());
  for (const size_t a : first.members) {
    for (const size_t b : second.members) {
      const float* match = matches[a][b].data();
      for (const int i : places[a]) {
        for (const int j : places[b]) gain[(i + 1) * width + j + 1] += *match++;
      }
    }
  }
  Matrix best(gain.size());
  for (size_t i = 1; i <= first.columns; ++i) {
    for (size_t cell = i * width + 1; cell < (i + 1) * width; ++cell) {
      best[cell] =
          std::max({best[cell - width], best[cell - 1], best[cell - width - 1] + gain[cell]});
    }
  }

  // Walks back, numbering the merged columns from the right.
  std::vector<int> of_first(first.columns), of_second(second.columns);
  int count = 0;
  for (size_t i = first.columns, j = second.columns; i + j > 0; ++count) {
    const size_t cell = i * width + j;
    const bool skips_second = j > 0 && best[cell] == best[cell - 1];
    const bool skips_first = !skips_second && best[cell] == best[cell - width];
    if (!skips_second) of_first[--i] = count;
    if (!skips_first) of_second[--j] = count;
  }
  Group merged{{}, size_t(count)};
  for (const auto& [group, moved] :
       {std::pair(&first, &of_first), std::pair(&second, &of_second)}) {
    for (const size_t member : group->members) {
      for (int& place : places[member]) place = count - 1 - (*moved)[place];
      merged.members.push_back(member);
    }
  }
  return merged;
}

}  // namespace

Places AlignAll(const Aligner& aligner, const std::vector<String>& words) {
  const size_t count = words.size();
  const Matches direct = PairwiseMatches(aligner, words);
  Matches matches(count);
  // How sure each pair's alignment is; then, summed, that of each pair of groups.
  std::vector<std::vector<double>> likeness(count);
  Places places;
  std::vector<Group> groups;
  for (size_t a = 0; a < count; ++a) {
    for (size_t b = 0; b < count; ++b) {
      const Matrix& match = matches[a].emplace_back(ThroughThirds(direct, words, a, b));
      const double squares = std::inner_product(match.begin(), match.end(), match.begin(), 0.0);
      likeness[a].push_back(squares / (1 + words[a].size() + words[b].size()));
    }
    places.emplace_back(words[a].size());
    std::iota(places[a].begin(), places[a].end(), 0);
    groups.push_back({{a}, words[a].size()});
  }

  for (size_t merges = 1; merges < count; ++merges) {
    CheckInterrupt();
    size_t kept = 0, gone = 0;
    double best = -1;
    for (size_t a = 0; a < count; ++a) {
      for (size_t b = a + 1; b < count; ++b) {
        const size_t pairs = groups[a].members.size() * groups[b].members.size();
        if (pairs > 0 && likeness[a][b] / pairs > best)
          best = likeness[a][b] / pairs, kept = a, gone = b;
      }
    }
    groups[kept] = Merge(groups[kept], groups[gone], matches, places);
    groups[gone] = {};
    for (size_t c = 0; c < count; ++c) likeness[c][kept] = likeness[kept][c] += likeness[gone][c];
  }
  return places;
}

}  // namespace stringbp::edit
