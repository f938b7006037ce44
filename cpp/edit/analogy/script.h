// Whole-word edit scripts: the edits that one pair of words shows, carried over to another word.
#pragma once

#include <vector>

#include "edit/alignment/aligner.h"
#include "edit/data/corpus.h"

namespace stringbp::edit {

// A script applied to a word, with how well the word's surroundings match the exemplar's at the
// worst of the edits that touch neither end.
struct Application {
  String output;
  int inner_edits = 0;
  int left_match = 0, right_match = 0;      // In symbols, up to 2.
  bool same_head = true, same_tail = true;  // All of the word to one side.
  int class_match = 0;                      // Neighbours of the same broad class, up to 2.
  bool same_from_start = true, same_from_end = true;
  bool same_vowels_before = true, same_vowels_after = true;
  bool before_space = false;  // The exemplar's suffix went on a word that is not the last.
  bool replaced = false;      // The exemplar kept nothing of its word, which was not this one.
};

class Script {
 public:
  // Both words must outlive the script.
  Script(const EditCorpus& corpus, const Aligner& aligner, StringView x, StringView y);

  // The distinct results of making the same edits to `word`; none if they do not fit it.
  std::vector<Application> Apply(StringView word) const;

  size_t edits() const { return sites_.size(); }
  bool has_inner_edits() const;

 private:
  // A longest changed stretch: x[begin, end) became `inserted`.
  struct Site {
    int begin, end;
    StringView inserted;
    int vowels_before = 0, vowels_after = 0;  // Only inner sites need them.
  };
  // A word with the number of vowels before each of its positions.
  struct Counted {
    StringView symbols;
    std::vector<int> vowels_before;

    int VowelsFrom(int position) const { return vowels_before.back() - vowels_before[position]; }
  };
  enum class Guide { kContext, kEnd, kStart };

  Counted Count(StringView word) const;
  Application Compare(const Site& site, const Counted& counted, int at) const;
  bool Place(const Counted& counted, Guide guide, Application& result) const;

  const EditCorpus& corpus_;
  StringView x_;
  std::vector<Site> sites_;
};

}  // namespace stringbp::edit
