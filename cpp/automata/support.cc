#include "automata/support.h"

#include <algorithm>
#include <map>
#include <set>

#include "automata/index.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "openfst/algorithms.h"

namespace stringbp {

Support::Support(const Machine& acceptor) {
  const Machine machine = Trim(acceptor);
  const Groups leaving = ArcsBySource(machine);
  labels_ = Labels(machine, &Arc::input);
  std::sort(labels_.begin(), labels_.end(), SymbolLess);

  using Subset = std::vector<State>;
  std::map<Subset, State> numbers;
  std::vector<const Subset*> subsets;
  size_t work = 0;
  const auto number_of = [&](const std::set<State>& states) {
    const auto [found, is_new] =
        numbers.try_emplace({states.begin(), states.end()}, subsets.size());
    if (is_new) subsets.push_back(&found->first);
    return found->second;
  };
  number_of({machine.start});
  for (size_t next = 0; next < subsets.size(); ++next) {
    CheckInterrupt();
    Subset pending = *subsets[next];
    std::set<State> reached(pending.begin(), pending.end());
    std::map<Symbol, std::set<State>> targets;
    bool is_final = false;
    while (!pending.empty()) {
      const State state = pending.back();
      pending.pop_back();
      is_final |= machine.log_finals[state] != kLogZero;
      work += leaving[state].size();
      for (const uint32_t place : leaving[state]) {
        const Arc& arc = machine.arcs[place];
        if (arc.log_weight == kLogZero) continue;
        if (arc.input != kEpsilon) {
          targets[arc.input].insert(arc.target);
        } else if (reached.insert(arc.target).second) {
          pending.push_back(arc.target);
        }
      }
    }
    if (work > 10 * machine.arcs.size() + 5'000'000) {
      throw BudgetError("the acceptor is too ambiguous to make deterministic");
    }
    for (const auto& [label, states] : targets) arcs_.emplace_back(label, number_of(states));
    first_arc_.push_back(arcs_.size());
    is_final_.push_back(is_final);
  }
}

State Support::Next(State state, StringView labels) const {
  for (const Symbol label : labels) {
    const auto end = arcs_.begin() + first_arc_[state + 1];
    const auto arc = std::lower_bound(arcs_.begin() + first_arc_[state], end, std::pair(label, 0));
    if (arc == end || arc->first != label) return kDead;
    state = arc->second;
  }
  return state;
}

}  // namespace stringbp
