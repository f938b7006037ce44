// Machines made by copying and relabelling others, in linear time.
#pragma once

#include "automata/machine.h"

namespace stringbp {

// The trie of the strings, with their weights on its final states.
Machine FromStrings(const StringList& list);

// The acceptor of one tape.
Machine Project(Machine machine, Side side);

// Swaps the tapes.
Machine Invert(Machine machine);

// Keeps only the arcs of non-zero weight that have epsilon on `side`.
Machine EpsilonArcs(const Machine& machine, Side side);

// Multiplies the weight of every path.
Machine Scale(Machine machine, double log_factor);

// The sum of the two weight functions.
Machine Union(Machine first, const Machine& second);

// Every path of the first, followed by every path of the second.
Machine Concatenate(Machine first, const Machine& second);

}  // namespace stringbp
