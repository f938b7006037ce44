// A plain channel of random edits, which gives a little probability to outputs that no rewrite from
// training explains. At each point it may insert, and then copies, replaces or drops a symbol.
#pragma once

#include "automata/machine.h"

namespace stringbp::edit {

// Strings are in labels.
struct Slips {
  String symbols;  // Those that it may insert or substitute, in rising order.
  bool copies;     // If not, it replaces instead.

  // log p(output | input). O(|input| |output|).
  double LogProbability(StringView input, StringView output) const;

  // Adds the same distribution to an acceptor, from its start, times exp(log_weight).
  void AddOutputs(StringView input, double log_weight, Machine& acceptor) const;
};

}  // namespace stringbp::edit
