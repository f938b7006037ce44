// N-gram models of acceptors.
#pragma once

#include "automata/machine.h"

namespace stringbp {

// The normalized n-gram model q that minimizes KL(p || q), where p is the normalized acceptor: each
// probability is a ratio of expected counts (Li, Eisner and Khudanpur 2009). Order 1 has no
// history. Order 0 also makes all the symbols of `alphabet` equally likely, and fits only the
// expected length.
//
// With smoothing, each history's counts gain that many more, spread as by the next lower order;
// the counts of p add up to 1 string. `alphabet` must hold the acceptor's symbols.
Machine NgramModel(const Machine& acceptor, int order, const String& alphabet, double smoothing);

}  // namespace stringbp
