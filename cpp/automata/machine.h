// A weighted finite-state machine as plain data.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/log_math.h"
#include "base/symbols.h"

namespace stringbp {

using State = int32_t;

struct Arc {
  State source;
  State target;
  Symbol input;   // Or kEpsilon.
  Symbol output;  // The same as the input in an acceptor.
  double log_weight;
};

// A pair of strings weighs the sum over its paths. There is always a start state.
struct Machine {
  std::vector<Arc> arcs;                        // In any order.
  std::vector<double> log_finals = {kLogZero};  // One for each state.
  State start = 0;

  State num_states() const { return static_cast<State>(log_finals.size()); }
  State AddState(double log_final = kLogZero) {
    log_finals.push_back(log_final);
    return num_states() - 1;
  }
};

using SharedMachine = std::shared_ptr<Machine>;

// One of the two tapes: &Arc::input or &Arc::output.
using Side = Symbol Arc::*;

inline Side Tape(bool output) { return output ? &Arc::output : &Arc::input; }
inline Side Opposite(Side side) { return side == &Arc::input ? &Arc::output : &Arc::input; }

// No operation builds a machine with more arcs than this, about 500 MB of them.
inline constexpr size_t kMaxArcs = 20'000'000;

// Throws BudgetError if the machine has passed kMaxArcs, and polls for an interrupt.
void CheckGrowth(const Machine& machine);

// Throws InputError unless every state exists and every weight is zero or of a sane size.
void Validate(const Machine& machine);

// The different labels on one tape, without epsilon, in increasing order.
String Labels(const Machine& machine, Side side);

// Replaces each from[i] on one tape with to[i]. `from` must hold all of its labels but epsilon.
void Relabel(Machine& machine, Side side, const String& from, const String& to);

}  // namespace stringbp
