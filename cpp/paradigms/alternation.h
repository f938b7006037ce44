// How one form of a word differs from another, in a shape that can be applied to other words.
#pragma once

#include <cstdint>

#include "base/strings.h"

namespace stringbp::paradigms {

// Stands for any one symbol, which is copied. No string holds it.
inline constexpr Symbol kAny = 0;

// Turns the start or the end of a word from `from` into `to`. Both have equally many kAny.
struct Rewrite {
  String from, to;

  uint64_t Hash() const;
  // `part` is a start or an end of a word, as long as `from`.
  bool Matches(StringView part) const;
  void AppendResult(StringView part, String& result) const;
};

// The changes before and after the longest stretch that two forms share. From "gesungen" to
// "singen", the head turns "ge.u" into ".i" and the tail is empty.
struct Alternation {
  Rewrite head, tail;

  // If the forms share nothing, the tail replaces one with the other.
  Alternation(StringView from, StringView to);

  uint64_t Hash() const;
  // Whether the word has what both rewrites need, with a symbol left between them.
  bool Matches(StringView word) const;
};

}  // namespace stringbp::paradigms
