#include "patterns/statistics.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "base/parallel.h"

namespace stringbp::patterns {
namespace {

Items ItemsOf(Sentence sentence) {
  Items items(sentence.size);
  for (int i = 0; i < sentence.size; ++i) items[i] = {sentence.words[i], kNoWord};
  return items;
}

}  // namespace

Occurrences FindOccurrences(const Matcher& matcher, const Corpus& target, const Corpus* source,
                            size_t examples) {
  if (source && source->size() != target.size()) throw InputError("the two sides differ in length");
  Occurrences found;
  found.counts.resize(matcher.size());
  found.examples.resize(examples ? matcher.size() : 0);
  for (size_t i = 0; i < target.size(); ++i) {
    CheckInterrupt();
    const SourceBag bag(source ? ItemsOf((*source)[i]) : Items());
    for (const Match& match : matcher.Find(ItemsOf(target[i]), bag)) {
      found.counts[match.pattern] += match.count;
      if (examples && found.examples[match.pattern].size() < examples) {
        found.examples[match.pattern].push_back({i, match.first, match.last});
      }
    }
  }
  return found;
}

WordPairs FindWordPairs(const Corpus& corpus, double least_count) {
  const auto concordance = corpus.Concordance();
  std::vector<double> as_first(corpus.num_types()), as_second(corpus.num_types());
  double total = 0;
  for (size_t word = 0; word < concordance.size(); ++word) {
    for (const auto [sentence, position] : concordance[word]) {
      as_first[word] += std::max(0, corpus[sentence].size - position - 2);
      as_second[word] += std::max(0, position - 1);
    }
    total += as_first[word];
  }

  WordPairs pairs;
  WordSums counts(corpus.num_types());
  for (Word x = 0; static_cast<size_t>(x) < concordance.size(); ++x) {
    CheckInterrupt();
    for (const Corpus::Place place : concordance[x]) {
      const Sentence sentence = corpus[place.sentence];
      for (int i = place.position + 2; i < sentence.size; ++i) counts.Add(sentence.words[i], 1);
    }
    for (const Word y : counts.words()) {
      if (counts[y] < least_count) continue;
      pairs.patterns.push_back({{x, kNoWord, false}, {y, kNoWord, false}});
      pairs.counts.push_back(counts[y]);
      pairs.information.push_back(std::log(counts[y] * total / (as_first[x] * as_second[y])));
    }
    counts.Clear();
  }
  return pairs;
}

}  // namespace stringbp::patterns
