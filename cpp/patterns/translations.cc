#include "patterns/translations.h"

#include <algorithm>

#include "base/parallel.h"

namespace stringbp::patterns {
namespace {

constexpr int kRounds = 5;
constexpr double kLeastProb = 1e-3;
constexpr double kUnigramShare = 0.1;

}  // namespace

// Goes through the corpus a target word at a time, so that the word's row of the table can be held
// densely. What ties the rows together is each source token's total over its sentence.
Translations::Translations(const Corpus& target, const Corpus& source)
    : spans_(target.num_words()) {
  const auto concordance = target.Concordance();
  std::vector<std::vector<std::pair<Word, double>>> rows(target.num_types());
  std::vector<double> totals(source.num_words()), next_totals(source.num_words());
  for (size_t i = 0; i < source.size(); ++i) {
    std::fill_n(totals.begin() + source[i].start, source[i].size, target[i].size);
  }
  WordSums row(source.num_types()), counts(source.num_types());
  for (int round = 1; round <= kRounds; ++round) {
    for (size_t word = 0; word < rows.size(); ++word) {
      CheckInterrupt();
      for (const auto& [translation, prob] : rows[word]) row.Add(translation, prob);
      double sum = 0;
      for (const Corpus::Place place : concordance[word]) {
        const Sentence sentence = source[place.sentence];
        for (int s = 0; s < sentence.size; ++s) {
          const double prob = round == 1 ? 1 : row[sentence.words[s]];
          if (prob == 0) continue;
          const double posterior = prob / totals[sentence.start + s];
          counts.Add(sentence.words[s], posterior);
          sum += posterior;
        }
      }

      row.Clear();
      rows[word].clear();
      for (const Word translation : counts.words()) {
        const double prob = counts[translation] / sum;
        if (prob < kLeastProb) continue;
        row.Add(translation, prob);
        rows[word].emplace_back(translation, prob);
      }
      for (const Corpus::Place place : concordance[word]) {
        const Sentence sentence = source[place.sentence];
        const size_t first = entries_.size();
        for (int s = 0; s < sentence.size; ++s) {
          const double prob = row[sentence.words[s]];
          next_totals[sentence.start + s] += prob;
          if (round == kRounds && prob > 0) entries_.push_back({s, static_cast<float>(prob)});
        }
        spans_[target[place.sentence].start + place.position] = {first, entries_.size()};
      }
      row.Clear();
      counts.Clear();
    }
    totals.swap(next_totals);
    std::fill(next_totals.begin(), next_totals.end(), 0);
  }
}

void Translations::Fill(const Corpus& sources, Sentence target, Sentence source,
                        double* probs) const {
  for (int s = 0; s < source.size; ++s) {
    const double floor = kUnigramShare * sources.unigram(source.words[s]);
    std::fill_n(probs + s * target.size, target.size, floor);
  }
  for (int t = 0; t < target.size; ++t) {
    const auto [first, last] = spans_[target.start + t];
    for (size_t i = first; i < last; ++i) {
      probs[entries_[i].position * target.size + t] += (1 - kUnigramShare) * entries_[i].prob;
    }
  }
}

}  // namespace stringbp::patterns
