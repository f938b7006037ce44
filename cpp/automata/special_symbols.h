// Removes what other toolkits put on arcs besides plain symbols.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "automata/machine.h"

namespace stringbp {

using Spellings = std::unordered_map<Symbol, String>;

// Replaces each label that has a spelling on its tape with that string, which may be empty. An arc
// becomes a chain as long as its longer side.
Machine Spell(const Machine& machine, const Spellings& inputs, const Spellings& outputs);

// For each flag diacritic of one feature, the value that it leaves given each value that it finds,
// or -1 where it blocks the path. The value 0 means unset.
using FlagEffects = std::unordered_map<Symbol, std::vector<int32_t>>;

// Keeps the paths that the flags on their input tape allow (Beesley and Karttunen 2003, chapter 7),
// and replaces those flags with epsilon. A state is split by the feature's value only where a later
// flag can still test it. Throws BudgetError past kMaxArcs.
Machine ObeyFlags(const Machine& machine, const FlagEffects& effects);

}  // namespace stringbp
