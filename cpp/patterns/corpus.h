// Sentences of numbered words, and patterns over them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace stringbp::patterns {

using Word = int32_t;
inline constexpr Word kNoWord = -1;

// One word of a pattern.
struct Element {
  Word word;
  Word source;  // The source word that it is linked to, if any.
  bool joined;  // Whether it directly follows the element before. If not, a gap lies between them.
};
using Pattern = std::vector<Element>;

struct Sentence {
  const Word* words;
  int size;
  size_t start;  // The place of its first word in the corpus.
};

// Words are numbered from 0, with none left out.
class Corpus {
 public:
  Corpus(std::vector<Word> words, const std::vector<int32_t>& lengths);

  size_t size() const { return starts_.size() - 1; }
  size_t num_words() const { return words_.size(); }
  size_t num_types() const { return unigram_.size(); }
  int longest() const { return longest_; }
  double unigram(Word word) const { return unigram_[word]; }
  Sentence operator[](size_t i) const {
    return {words_.data() + starts_[i], static_cast<int>(starts_[i + 1] - starts_[i]), starts_[i]};
  }

  struct Place {
    int32_t sentence, position;
  };
  // Where each word occurs, in order.
  std::vector<std::vector<Place>> Concordance() const;

 private:
  std::vector<Word> words_;
  std::vector<size_t> starts_{0};
  std::vector<double> unigram_;
  int longest_ = 0;
};

// Sums by word, which can be listed and cleared in time proportional to the words that have one.
class WordSums {
 public:
  explicit WordSums(size_t num_types) : sums_(num_types) {}

  // The amount must be positive.
  void Add(Word word, double amount) {
    if (sums_[word] == 0) words_.push_back(word);
    sums_[word] += amount;
  }
  double operator[](Word word) const { return sums_[word]; }
  const std::vector<Word>& words() const { return words_; }
  void Clear() {
    for (const Word word : words_) sums_[word] = 0;
    words_.clear();
  }

 private:
  std::vector<double> sums_;
  std::vector<Word> words_;
};

}  // namespace stringbp::patterns
