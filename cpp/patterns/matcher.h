// Finds many patterns in a sentence at once.
#pragma once

#include <bitset>
#include <unordered_map>
#include <vector>

#include "patterns/corpus.h"

namespace stringbp::patterns {

// A word of a sentence, which matches an element that names either it or its class.
struct Item {
  Word word;
  Word word_class;
};
using Items = std::vector<Item>;

struct Match {
  int32_t pattern;
  double count;     // The number of ways to place the pattern's words.
  int first, last;  // The shortest of the placings that end earliest.
};

// The words and classes of a source sentence.
class SourceBag {
 public:
  explicit SourceBag(const Items& source);
  // Whether each link of the pattern can have a source word to itself.
  bool Supports(const Pattern& pattern) const;

 private:
  int Count(Word word) const;

  Items items_;
  std::vector<Word> sorted_;
};

// A trie of the patterns' target sides.
class Matcher {
 public:
  explicit Matcher(std::vector<Pattern> patterns);

  size_t size() const { return patterns_.size(); }
  const Pattern& operator[](size_t i) const { return patterns_[i]; }

  // The patterns whose target side occurs, whatever their links. Takes time proportional to the
  // words times the pattern prefixes that occur.
  std::vector<Match> Find(const Items& sentence) const;
  // Those of them that the source supports.
  std::vector<Match> Find(const Items& sentence, const SourceBag& source) const;

 private:
  struct Node {
    std::vector<int32_t> patterns;
    // Bit (word % 256) is set for each word that can follow; after a gap, then directly.
    std::bitset<256> followers[2];
  };

  int32_t Child(int32_t node, Word word, bool joined) const;

  std::vector<Pattern> patterns_;
  std::vector<Node> nodes_;
  std::unordered_map<uint64_t, int32_t> children_;
};

}  // namespace stringbp::patterns
