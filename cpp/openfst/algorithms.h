// The general operations that OpenFst does for us. Only this folder includes its headers.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "automata/machine.h"

namespace stringbp {

// Matches the output of `left` with the input of `right`. Each pair of paths counts once, whatever
// their epsilons. The result is trimmed. Throws BudgetError past kMaxArcs.
Machine Compose(const Machine& left, const Machine& right);

// Keeps only what lies on an accepting path of non-zero weight, and the start state.
Machine Trim(const Machine& machine);

// The strongly connected component of each state, numbered so that no arc leads to a lower one.
// Arcs of weight zero do not count.
std::vector<int32_t> Components(const Machine& machine);

// An equivalent machine with no arc that has epsilon on both tapes. Gives nothing if such arcs
// form a cycle, over which OpenFst sums inexactly, or if the result might be far larger.
std::optional<Machine> RemoveEpsilons(const Machine& machine);

// The string and log weight of an acceptor's heaviest single path, if it has a path.
std::optional<std::pair<String, double>> BestPath(const Machine& acceptor);

}  // namespace stringbp
