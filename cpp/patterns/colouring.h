// One sentence's words divided among colours, each of which is a use of a pattern.
#pragma once

#include <cstdint>
#include <vector>

#include "patterns/restaurant.h"

namespace stringbp::patterns {

// A word as the base distribution sees it, with its link if it has one.
struct Token {
  Key key;
  double prob;
};

using Label = int16_t;
inline constexpr Label kAbsent = -1;

// Tilts the updates, for the burn-in. The defaults leave them exact.
struct Bias {
  bool only_neighbours = false;  // Whether words can only join a colour that they touch.
  double new_colour = 1;         // A factor for each colour.
  double novelty = 0;            // A weight for joining any colour, however unlikely the pattern.
};

// The sampler's view of the sentence that it is working on. Every change is mirrored in the
// restaurant. Colours have no identity: a division of n words into m of them has the prior weight
// 1/n * m! * (1/m)^n, which sums over the m! ways to number them.
class Colouring {
 public:
  struct Colour {
    Key key;
    Key opened;    // The key with an empty place at the cursor.
    Key power;     // What an element in that place is multiplied by.
    double base;   // The concentration times the pattern's base probability.
    double prob;   // The part of that which comes from the words.
    double grown;  // `base` with one more word, of probability 1, that touches no other.
    Restaurant::Entry* entry;
    int16_t size, runs;
    int16_t positions[kMostWords];

    // Proportional to the pattern's probability given all other uses.
    double weight() const { return entry->uses - 1 + base; }
  };

  Colouring(double concentration, double mean_words, int longest);

  void set_bias(Bias bias) { bias_ = bias; }
  Restaurant& restaurant() { return restaurant_; }
  const std::vector<Colour>& colours() const { return colours_; }
  bool has(int position) const { return labels_[position + 1] != kAbsent; }

  // Takes up a sentence whose patterns are already seated. `labels` must be as Store writes them.
  // Fill `tokens()` first. At most `changes` calls of Remove, Insert and Change may follow.
  void Load(const Label* labels, int length, int changes);
  Token* tokens() { return tokens_.data(); }
  // Numbers the colours from 0 in the order of their first words.
  void Store(Label* labels) const;
  // Seats the patterns, and returns the log probability of the sentence given those seated before.
  double SeatAll();

  // A Gibbs update takes words in hand, weighs the places for them, and inserts them. After Load,
  // updates must go from left to right.

  // The number of words in a word's colour from that word on.
  int TailSize(int position) const;
  // Takes in hand `count` words of one colour, from `position` on.
  void Remove(int position, int count);
  // Takes in hand a word that has no colour.
  void Hold(int position);
  // Writes how many times heavier the state is with the one word in hand in each colour, and then
  // in a new one, than without it. Returns the number of weights.
  int WeighWord(double* weights);
  // The same up to a constant for a tail, which can only go on the end of a colour.
  int WeighTail(double* weights);
  void Insert(int choice);

  // How many times heavier the state is with another token at `position`.
  double WeighChange(int position, Token token) const;
  // No Gibbs update may follow this before the next Load.
  void Change(int position, Token token);

 private:
  // A pattern that an update could make. Both fields are 0 if it is not allowed.
  struct Option {
    Key key;
    double base;
  };
  struct PriorRatios {
    double join, open;
  };

  void Describe(Colour& colour, int cursor);
  void Reseat(Colour& colour, int cursor);
  template <class Extend>
  int Weigh(Option alone, Extend extend, double* weights);

  Restaurant restaurant_;
  std::vector<std::vector<PriorRatios>> ratios_;  // Of adding to so many words and colours.
  std::vector<Colour> colours_;
  Colour held_{};
  Bias bias_;
  std::vector<Token> tokens_;
  std::vector<Label> labels_;  // With an absent word at each end.
  std::vector<Key> powers_;    // What each word's key is multiplied by in its colour's.
  int length_ = 0, present_ = 0;
};

}  // namespace stringbp::patterns
