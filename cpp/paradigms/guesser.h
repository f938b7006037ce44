// Proposes lemmas and cells for a word that no known paradigm holds.
#pragma once

#include <unordered_set>
#include <vector>

#include "base/index_map.h"
#include "paradigms/alternation.h"
#include "sums/smoothed_counts.h"

namespace stringbp::paradigms {

// A word's forms, each with the number of its cell.
struct Paradigm {
  String lemma;
  std::vector<int> cells;
  std::vector<String> forms;
};

// The generative story: choose a cell, spell a lemma of its part of speech, and rewrite the lemma's
// start and end as other lemmas' were in that cell. Every distribution is estimated from counts.
// Read backwards, it pairs each head that matches a word with each tail of the same cell.
class Guesser {
 public:
  static const size_t kFeatures;

  struct Guess {
    String lemma;
    int cell;
    // For a ranker. The first is log p(cell, lemma, word), and the second log p(lemma).
    std::vector<float> features;
  };

  // `parts` numbers the part of speech of each cell, and `vowels` lists the vowel symbols.
  Guesser(const std::vector<const Paradigm*>& paradigms, std::vector<int> parts, StringView vowels);

  // Up to `count` different analyses, likeliest first. Linear in the number of different rewrites.
  std::vector<Guess> Propose(StringView word, size_t count) const;

  // The word's log probability as a string of this language, whatever its analysis.
  double LogBackground(StringView word) const;

 private:
  // The heads or the tails that turn forms into lemmas.
  struct Rewrites {
    struct Entry {
      Rewrite rewrite;
      int literals;                           // The symbols of a form that it accounts for.
      std::vector<std::pair<int, int>> uses;  // Cells, with counts.
    };
    std::vector<Entry> entries;
    IndexMap numbers, use_places;

    void Add(const Rewrite& rewrite, int cell);
  };
  struct Match {
    int cell;
    const Rewrites::Entry* entry;
    float score;
  };
  // A string in the orders and tiers in which it is a context.
  struct Views;

  std::vector<Match> Matches(const Rewrites& rewrites, StringView word, bool at_end) const;
  Views View(StringView word) const;
  // Each calls visit(condition, context, outcome, base) for its events: those of a lemma's
  // spelling, or those of one of its forms. `visit` returns the event's probability.
  // The first returns log probabilities under several language models.
  template <class Visit>
  std::vector<float> ForEachSymbol(const Views& lemma, int part, Visit visit) const;
  template <class Visit>
  void ForEachChoice(const Views& lemma, const Views& form, int cell, const Rewrite& head,
                     const Rewrite& tail, Visit visit) const;

  // A context lists its nearest symbol first.
  SmoothedCounts::Estimate Estimate(uint64_t condition, StringView context, uint64_t outcome,
                                    double base) const;

  std::vector<int> parts_;
  std::unordered_set<Symbol> vowels_;
  std::vector<int> cell_counts_;
  int form_count_ = 0;
  Rewrites heads_, tails_;
  SmoothedCounts counts_{/*constant=*/0, /*per_follower=*/2};
};

}  // namespace stringbp::paradigms
