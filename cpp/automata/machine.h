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

// Throws InputError unless every state exists and every weight is finite or zero.
void Validate(const Machine& machine);

// The symbols on one side of the arcs, without epsilon, in the order of SymbolLess.
String Symbols(const Machine& machine, Symbol Arc::* side);

}  // namespace stringbp
