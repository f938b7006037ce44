#include "edit/alignment/pair_crf.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <unordered_set>

#include "base/errors.h"

namespace stringbp::edit {
namespace {

enum Table {
  kKinds,  // This and the next four are symmetric: they hold a value of each matched symbol.
  kManners,
  kPlaces,
  kKindsBefore,
  kKindsAfter,
  kMannerAndBefore,  // These two hold one symbol's manner and the kind of its neighbour.
  kMannerAndAfter,
  kVowelContext,  // These two hold the kinds of both neighbours of one symbol.
  kConsonantContext,
  kFeatureDiffers,  // The last three have a row for each value of RowFor.
  kFeatureShared,
  kOther,
};
enum Kind : uint8_t { kUnknownKind, kVowel, kConsonant, kTone, kBoundary, kEdge, kUnlikeKinds };
enum Other {
  kIdentical,
  kCorrespondence,
  kSameVowelsBefore,
  kSameVowelsAfter,
  kFeatureDistance,
  kSameManner,
  kSamePlace,
  kMannerDistance,
  kPlaceDistance,
  kSkipNothing,
  kSkipInBoth
};

constexpr int Index(Table table, int row, int column) {
  return (table * PairCrf::kRows + row) * PairCrf::kColumns + column;
}
constexpr int SymmetricIndex(Table table, int a, int b) {
  return Index(table, std::min(a, b), std::max(a, b));
}
constexpr int kStepWeights = Index(kOther, 0, kSkipNothing);

// For learning correspondences. Cells are pairs of symbols; partners are the words paired with
// each.
constexpr int kRounds = 4;
constexpr size_t kMaxSampledCells = 1 << 20;
constexpr size_t kPartners = 3;
constexpr double kPseudoCount = 0.3;

int RowFor(const Sound& a, const Sound& b) {
  if (a.kind == kUnknownKind || b.kind == kUnknownKind) return kUnknownKind;
  return a.kind == b.kind ? a.kind : uint8_t{kUnlikeKinds};
}

uint64_t PairKey(Symbol a, Symbol b) { return uint64_t(std::min(a, b)) << 32 | std::max(a, b); }

struct SampledPair {
  StringView x, y;
  double weight;
};

// Pairs each distinct word with a few others of its row, and thins the pairs evenly if they are too
// many. The words of a row are not independent evidence, so their pairs share a weight.
std::vector<SampledPair> SamplePairs(const std::vector<std::vector<String>>& rows) {
  std::vector<SampledPair> pairs, kept;
  size_t cells = 0;
  for (const auto& row : rows) {
    std::vector<StringView> words;
    std::unordered_set<StringView> seen;
    for (const String& word : row) {
      if (seen.insert(word).second) words.push_back(word);
    }
    const size_t count = words.size(), partners = std::min(kPartners, count / 2);
    for (size_t a = 0; a < count; ++a) {
      for (size_t k = 0; k < partners; ++k) {
        const StringView other = words[(a + 1 + k * (count / 2) / partners) % count];
        pairs.push_back({words[a], other, 1 / (partners * std::sqrt(count))});
        cells += words[a].size() * other.size();
      }
    }
  }
  // Multiples of the golden ratio spread evenly, and fall in step with no number of columns.
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (std::fmod(i * 0.6180339887498949, 1) * cells < kMaxSampledCells) kept.push_back(pairs[i]);
  }
  return kept;
}

}  // namespace

PairCrf::PairCrf(std::unordered_map<Symbol, Sound> sounds, std::vector<double> weights)
    : sounds_(std::move(sounds)), weights_(std::move(weights)) {
  if (weights_.size() != kTables * kRows * kColumns) throw InputError("wrong number of weights");
}

PairCrf::Word PairCrf::Describe(StringView text) const {
  Word word;
  int vowels = 0;
  for (const Symbol symbol : text) {
    const Sound& sound = sounds_.at(symbol);
    if (!word.empty()) word.back().after = sound.kind;
    word.push_back(
        {sound, symbol, word.empty() ? uint8_t{kEdge} : word.back().kind, kEdge, vowels, 0});
    vowels += sound.kind == kVowel;
  }
  for (Site& site : word) site.vowels_after = vowels - site.vowels_before - (site.kind == kVowel);
  return word;
}

template <typename Visit>
void PairCrf::ForEachSoundFeature(const Site& a, const Site& b, Visit visit) const {
  const int row = RowFor(a, b);
  visit(SymmetricIndex(kKinds, a.kind, b.kind), 1);
  visit(SymmetricIndex(kManners, a.manner, b.manner), 1);
  visit(SymmetricIndex(kPlaces, a.place, b.place), 1);
  if (row != kUnknownKind) {
    for (uint32_t bits = a.features ^ b.features; bits; bits &= bits - 1) {
      visit(Index(kFeatureDiffers, row, __builtin_ctz(bits)), 1);
    }
    for (uint32_t bits = a.features & b.features; bits; bits &= bits - 1) {
      visit(Index(kFeatureShared, row, __builtin_ctz(bits)), 1);
    }
    visit(Index(kOther, row, kFeatureDistance), __builtin_popcount(a.features ^ b.features));
    if (a.manner == b.manner) visit(Index(kOther, row, kSameManner), 1);
    if (a.place == b.place) visit(Index(kOther, row, kSamePlace), 1);
    visit(Index(kOther, row, kMannerDistance), std::abs(a.manner - b.manner));
    if (row == kConsonant) visit(Index(kOther, row, kPlaceDistance), std::abs(a.place - b.place));
  }
  if (a.symbol == b.symbol) visit(Index(kOther, row, kIdentical), 1);
  if (const uint32_t* pair = symbol_pairs_.Get(PairKey(a.symbol, b.symbol))) {
    visit(Index(kOther, row, kCorrespondence), correspondences_[*pair]);
  }
}

template <typename Visit>
void PairCrf::ForEachContextFeature(const Site& a, const Site& b, Visit visit) {
  visit(SymmetricIndex(kKindsBefore, a.before, b.before), 1);
  visit(SymmetricIndex(kKindsAfter, a.after, b.after), 1);
  for (const Site* site : {&a, &b}) {
    visit(Index(kMannerAndBefore, site->manner, site->before), 1);
    visit(Index(kMannerAndAfter, site->manner, site->after), 1);
    if (site->kind == kVowel) visit(Index(kVowelContext, site->before, site->after), 1);
    if (site->kind == kConsonant) visit(Index(kConsonantContext, site->before, site->after), 1);
  }
  if (const int row = RowFor(a, b); row != kUnknownKind) {
    if (a.vowels_before == b.vowels_before) visit(Index(kOther, row, kSameVowelsBefore), 1);
    if (a.vowels_after == b.vowels_after) visit(Index(kOther, row, kSameVowelsAfter), 1);
  }
}

Comparison PairCrf::Compare(const Word& x, const Word& y, const MatchMatrix& prior) const {
  Comparison comparison(x.size() * y.size());
  MatchMatrix scores(comparison.size());
  for (size_t i = 0, cell = 0; i < x.size(); ++i) {
    for (size_t j = 0; j < y.size(); ++j, ++cell) {
      double score = prior.empty() ? 0 : prior[cell];
      const auto add = [&](int index, double value) { score += weights_[index] * value; };
      ForEachSoundFeature(x[i], y[j], add);
      comparison[cell].similarity = score;
      ForEachContextFeature(x[i], y[j], add);
      comparison[cell].score = scores[cell] = score;
    }
  }
  const Steps steps{weights_[kStepWeights], weights_[kStepWeights + 1]};
  const MatchMatrix posteriors =
      ExpectMatches(std::move(scores), x.size(), y.size(), steps).posteriors;
  for (size_t cell = 0; cell < posteriors.size(); ++cell)
    comparison[cell].posterior = posteriors[cell];
  return comparison;
}

MatchExample PairCrf::Example(const Word& x, const Word& y, Matches truth) const {
  MatchExample example{x.size(), y.size(), {}, kStepWeights, std::move(truth)};
  for (const Site& a : x) {
    for (const Site& b : y) {
      auto& features = example.features.emplace_back();
      const auto add = [&](int index, float value) { features.emplace_back(index, value); };
      ForEachSoundFeature(a, b, add);
      ForEachContextFeature(a, b, add);
    }
  }
  return example;
}

void PairCrf::LearnCorrespondences(const std::vector<std::vector<String>>& rows) {
  struct Counts {
    double matched = kPseudoCount, by_chance = kPseudoCount;
  };
  const std::vector<SampledPair> pairs = SamplePairs(rows);
  symbol_pairs_.Clear();
  for (int round = 0; round < kRounds; ++round) {
    IndexMap numbers;
    std::vector<Counts> counts;
    for (const auto& [x, y, weight] : pairs) {
      const Comparison comparison = Compare(Describe(x), Describe(y));
      const Evidence* evidence = comparison.data();
      for (const Symbol a : x) {
        for (const Symbol b : y) {
          const size_t number = numbers.Insert(PairKey(a, b), counts.size());
          if (number == counts.size()) counts.emplace_back();
          counts[number].matched += weight * evidence++->posterior;
          counts[number].by_chance += weight / std::max(x.size(), y.size());
        }
      }
    }
    symbol_pairs_ = std::move(numbers);
    correspondences_.clear();
    for (const auto& [matched, by_chance] : counts)
      correspondences_.push_back(std::log(matched / by_chance));
  }
}

}  // namespace stringbp::edit
