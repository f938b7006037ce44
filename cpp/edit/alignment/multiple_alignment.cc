#include "edit/alignment/multiple_alignment.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace stringbp::edit {
namespace {

// Two columns are merged only if they are this likely to match.
constexpr float kLeastPosterior = 0.2;
// The words that are compared with all others. More did no better on the gold alignments.
constexpr size_t kCoreWords = 16;
constexpr int kMaxRefinements = 2;

using Group = std::vector<size_t>;  // The numbers of words that are aligned with each other.

// The columns that a group's words occupy.
struct Profile {
  Profile(const Group& group, const Places& places) : words(group) {
    for (const size_t word : group) {
      for (const size_t place : places[word]) {
        if (place >= index.size()) index.resize(place + 1);
        ++index[place];
      }
    }
    for (size_t place = 0; place < index.size(); ++place) {
      const int count = std::exchange(index[place], size());
      if (count == 0) continue;
      columns.push_back(place);
      symbols.push_back(count);
    }
  }
  size_t size() const { return columns.size(); }

  const Group& words;
  std::vector<int> columns, symbols;  // Each occupied column, and how many symbols it holds.
  std::vector<int> index;             // The inverse of `columns`.
};

using Features = std::array<float, kColumnFeatures>;
constexpr float kLowest = std::numeric_limits<float>::lowest();

// The features of matching each column of one group with each of another: the mean and the maximum
// of the evidence on their symbols, and the occupancy, which is the share of pairs without a gap.
template <typename Compare>
std::vector<Features> ColumnFeatures(const Profile& first, const Profile& second,
                                     const Compare& compare, const Places& places) {
  struct Pool {
    Evidence sum{0, 0, 0}, most{0, kLowest, kLowest};
  };
  std::vector<Pool> pools(first.size() * second.size());
  for (const size_t a : first.words) {
    for (const size_t b : second.words) {
      const Comparison& comparison = compare(a, b);
      const Evidence* evidence = comparison.data();
      for (const int i : places[a]) {
        Pool* const row = pools.data() + first.index[i] * second.size();
        for (const int j : places[b]) {
          auto& [sum, most] = row[second.index[j]];
          const auto [posterior, score, similarity] = *evidence++;
          sum = {sum.posterior + posterior, sum.score + score, sum.similarity + similarity};
          most = {std::max(most.posterior, posterior), std::max(most.score, score),
                  std::max(most.similarity, similarity)};
        }
      }
    }
  }
  std::vector<Features> features;
  for (const float in_first : first.symbols) {
    for (const float in_second : second.symbols) {
      const auto& [sum, most] = pools[features.size()];
      const float pairs = in_first * in_second, posterior = sum.posterior / pairs;
      const float occupancy = pairs / (first.words.size() * second.words.size());
      features.push_back({1, posterior, std::sqrt(posterior), sum.score / pairs,
                          sum.similarity / pairs, most.posterior, most.score, most.similarity,
                          occupancy, std::log(occupancy), occupancy * posterior,
                          occupancy * sum.score / pairs});
    }
  }
  return features;
}

// For each column of two profiles, its number among the merged columns.
using Renumbering = std::pair<std::vector<int>, std::vector<int>>;

// The merge with the most matches expected to be right.
template <typename Compare>
Renumbering BestMerge(const Profile& first, const Profile& second, const Compare& compare,
                      const Places& places, const MergeWeights& weights) {
  MatchMatrix scores;
  for (const Features& features : ColumnFeatures(first, second, compare, places)) {
    scores.push_back(std::inner_product(features.begin(), features.end(), weights.begin(), 0.0));
  }
  const Steps steps{weights[kColumnFeatures], weights[kColumnFeatures + 1]};
  MatchMatrix gains =
      ExpectMatches(std::move(scores), first.size(), second.size(), steps).posteriors;
  for (float& gain : gains) gain -= kLeastPosterior;

  std::vector<int> of_first, of_second;
  int column = 0;
  const auto skip_to = [&](size_t i, size_t j) {
    while (of_first.size() < i) of_first.push_back(column++);
    while (of_second.size() < j) of_second.push_back(column++);
  };
  for (const auto& [i, j] : BestMatches(gains, first.size(), second.size())) {
    skip_to(i, j);
    of_first.push_back(column);
    of_second.push_back(column++);
  }
  skip_to(first.size(), second.size());
  return {of_first, of_second};
}

// Moves words that lie in a profile's columns to the new numbers of those columns.
void Move(const Group& words, const Profile& profile, const std::vector<int>& numbers,
          Places& places) {
  for (const size_t word : words) {
    for (int& place : places[word]) place = numbers[profile.index[place]];
  }
}

// The comparisons of all pairs of some words, in both orders.
class AllPairs {
 public:
  AllPairs(const Comparer& compare, const Group& words, const Places& places)
      : count_(words.size()), index_(places.size()), comparisons_(count_ * count_) {
    for (size_t a = 0; a < count_; ++a) {
      index_[words[a]] = a;
      for (size_t b = a + 1; b < count_; ++b) {
        const Comparison& forward = comparisons_[a * count_ + b] = compare(words[a], words[b]);
        Comparison& backward = comparisons_[b * count_ + a] = forward;
        const size_t height = places[words[a]].size(), width = places[words[b]].size();
        for (size_t i = 0; i < height; ++i) {
          for (size_t j = 0; j < width; ++j) backward[j * height + i] = forward[i * width + j];
        }
      }
    }
  }

  const Comparison& operator()(size_t a, size_t b) const {
    return comparisons_[index_[a] * count_ + index_[b]];
  }

 private:
  size_t count_;
  std::vector<size_t> index_;
  std::vector<Comparison> comparisons_;
};

using Split = std::pair<Group, Group>;

// The merges of average-linkage clustering, in order. The likeness of two words is the expected
// score of their matches, per symbol.
std::vector<Split> GuideTree(const Group& words, const AllPairs& pairs, const Places& places) {
  const size_t count = words.size();
  std::vector<double> likeness;  // Summed over the pairs of words of two groups.
  std::vector<Group> groups;
  for (const size_t a : words) {
    groups.push_back({a});
    for (const size_t b : words) {
      double sum = 0;
      for (const Evidence& evidence : pairs(a, b)) sum += evidence.posterior * evidence.score;
      likeness.push_back(sum / (1 + places[a].size() + places[b].size()));
    }
  }
  std::vector<Split> merges;
  while (merges.size() + 1 < count) {
    size_t kept = 0, gone = 0;
    double best = 0;
    for (size_t a = 0; a < count; ++a) {
      for (size_t b = a + 1; b < count; ++b) {
        const size_t size = groups[a].size() * groups[b].size();
        if (size > 0 && (gone == 0 || likeness[a * count + b] / size > best)) {
          best = likeness[a * count + b] / size, kept = a, gone = b;
        }
      }
    }
    merges.emplace_back(groups[kept], groups[gone]);
    groups[kept].insert(groups[kept].end(), groups[gone].begin(), groups[gone].end());
    groups[gone].clear();
    for (size_t c = 0; c < count; ++c) {
      likeness[c * count + kept] = likeness[kept * count + c] += likeness[gone * count + c];
    }
  }
  return merges;
}

// Each subtree of the guide tree against all other words.
std::vector<Split> Refinements(const Group& words, const std::vector<Split>& tree) {
  std::vector<Split> splits;
  for (const auto& [first, second] : tree) {
    for (const Group* subtree : {&first, &second}) {
      Group rest;
      std::copy_if(words.begin(), words.end(), std::back_inserter(rest), [&](size_t word) {
        return std::find(subtree->begin(), subtree->end(), word) == subtree->end();
      });
      splits.emplace_back(std::move(rest), *subtree);
    }
  }
  return splits;
}

void AlignProgressively(const Comparer& compare, const Group& words, const MergeWeights& weights,
                        Places& places) {
  const AllPairs pairs(compare, words, places);
  const auto merge = [&](const Split& split) {
    const Profile first(split.first, places), second(split.second, places);
    const auto [of_first, of_second] = BestMerge(first, second, pairs, places, weights);
    Move(first.words, first, of_first, places);
    Move(second.words, second, of_second, places);
  };
  const std::vector<Split> tree = GuideTree(words, pairs, places),
                           splits = Refinements(words, tree);
  std::for_each(tree.begin(), tree.end(), merge);
  for (int round = 0; round < kMaxRefinements; ++round) {
    const Places before = places;
    std::for_each(splits.begin(), splits.end(), merge);
    if (places == before) break;
  }
}

}  // namespace

Places AlignAll(const Comparer& compare, const std::vector<size_t>& lengths,
                const MergeWeights& weights) {
  const size_t count = lengths.size();
  Places places;
  for (const size_t length : lengths) {
    places.emplace_back(length);
    std::iota(places.back().begin(), places.back().end(), 0);
  }

  // The core is spread evenly over the words by length, from the longest down.
  Group by_length(count), core, rest;
  std::iota(by_length.begin(), by_length.end(), 0);
  std::stable_sort(by_length.begin(), by_length.end(),
                   [&](size_t a, size_t b) { return lengths[a] > lengths[b]; });
  for (size_t rank = 0; rank < count; ++rank) {
    (core.size() * count <= rank * kCoreWords ? core : rest).push_back(by_length[rank]);
  }
  std::sort(core.begin(), core.end());
  AlignProgressively(compare, core, weights, places);

  Group placed = core;
  for (const size_t word : rest) {
    const Group alone{word};
    const Profile first(core, places), second(alone, places);
    const auto [of_core, of_word] = BestMerge(first, second, compare, places, weights);
    places[word] = of_word;
    if (!std::includes(of_core.begin(), of_core.end(), of_word.begin(), of_word.end())) {
      Move(placed, first, of_core, places);
      core.push_back(word);  // Later words can reach its new columns only through it.
    }
    placed.push_back(word);
  }
  return places;
}

std::vector<MatchExample> MergeExamples(const Comparer& compare, const Places& truth) {
  Group words(truth.size());
  std::iota(words.begin(), words.end(), 0);
  const AllPairs pairs(compare, words, truth);
  std::vector<Split> splits = GuideTree(words, pairs, truth);
  for (Split& split : Refinements(words, splits)) splits.push_back(std::move(split));

  std::vector<MatchExample> examples;
  for (const Split& split : splits) {
    const Profile first(split.first, truth), second(split.second, truth);
    MatchExample example{first.size(), second.size(), {}, kColumnFeatures, {}};
    for (const Features& features : ColumnFeatures(first, second, pairs, truth)) {
      auto& listed = example.features.emplace_back();
      for (const float value : features) listed.emplace_back(listed.size(), value);
    }
    for (size_t i = 0; i < first.size(); ++i) {
      for (size_t j = 0; j < second.size(); ++j) {
        if (first.columns[i] == second.columns[j]) example.truth.emplace_back(i, j);
      }
    }
    examples.push_back(std::move(example));
  }
  return examples;
}

}  // namespace stringbp::edit
