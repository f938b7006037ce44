// The strings to which an acceptor gives any weight, as a deterministic automaton.
#pragma once

#include <utility>
#include <vector>

#include "automata/machine.h"

namespace stringbp {

// The start is state 0, and a final state can be reached from every other state.
class Support {
 public:
  static constexpr State kDead = -1;

  // The subset construction. Throws BudgetError if it grows far beyond the acceptor's own size.
  explicit Support(const Machine& acceptor);

  // The state after reading `labels`, or kDead.
  State Next(State state, StringView labels) const;
  bool IsFinal(State state) const { return is_final_[state]; }
  bool Contains(StringView labels) const {
    const State state = Next(0, labels);
    return state != kDead && IsFinal(state);
  }
  // Those on its arcs, in the order of their text.
  const String& labels() const { return labels_; }

 private:
  std::vector<std::pair<Symbol, State>> arcs_;  // By source, then by label.
  std::vector<size_t> first_arc_{0};
  std::vector<bool> is_final_;
  String labels_;
};

}  // namespace stringbp
