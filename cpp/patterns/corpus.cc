#include "patterns/corpus.h"

#include <algorithm>

#include "base/errors.h"

namespace stringbp::patterns {

Corpus::Corpus(std::vector<Word> words, const std::vector<int32_t>& lengths)
    : words_(std::move(words)) {
  for (const int32_t length : lengths) {
    if (length < 0) throw InputError("a sentence cannot have a negative length");
    starts_.push_back(starts_.back() + length);
    longest_ = std::max(longest_, length);
  }
  if (starts_.back() != words_.size()) throw InputError("the lengths do not add up to the words");
  for (const Word word : words_) {
    if (word < 0) throw InputError("a word cannot have a negative number");
    if (static_cast<size_t>(word) >= unigram_.size()) unigram_.resize(word + 1);
    ++unigram_[word];
  }
  for (double& count : unigram_) count /= words_.size();
}

std::vector<std::vector<Corpus::Place>> Corpus::Concordance() const {
  std::vector<std::vector<Place>> places(num_types());
  for (size_t i = 0; i < size(); ++i) {
    const Sentence sentence = (*this)[i];
    for (int position = 0; position < sentence.size; ++position) {
      places[sentence.words[position]].push_back({static_cast<int32_t>(i), position});
    }
  }
  return places;
}

}  // namespace stringbp::patterns
