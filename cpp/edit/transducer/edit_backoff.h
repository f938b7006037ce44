// A plain channel of random edits, which gives a little probability to outputs that no rewrite from
// training explains. At each point it may insert, and then copies, replaces or drops a symbol.
#pragma once

#include <cmath>

#include "automata/machine.h"
#include "base/log_math.h"
#include "edit/data/corpus.h"

namespace stringbp::edit {

// Strings are in labels.
struct EditBackoff {
  // Their share of a mixture with a learned distribution, and what that leaves.
  static inline const double kLogShare = std::log(1e-4), kLogRest = std::log1p(-1e-4);

  String symbols;  // Those that it may insert or substitute, in rising order.
  bool copies;     // If not, it replaces instead.

  // The backoff that writes the symbols of one column.
  static EditBackoff Into(const EditCorpus& corpus, int column, bool copies);

  // log p(output | input). O(|input| |output|).
  double LogProbability(StringView input, StringView output) const;

  // The log of that mixture, given the learned log probability.
  double Mix(double learned, StringView input, StringView output) const {
    return LogAdd(kLogRest + learned, kLogShare + LogProbability(input, output));
  }

  // Adds the backoff's own distribution to an acceptor, from its start, times exp(log_weight).
  void AddOutputs(StringView input, double log_weight, Machine& acceptor) const;
};

}  // namespace stringbp::edit
