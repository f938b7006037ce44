#include "automata/machine.h"

#include <algorithm>
#include <string>

#include "base/errors.h"

namespace stringbp {

void Validate(const Machine& machine) {
  const auto check_state = [&](State state) {
    if (state >= 0 && state < machine.num_states()) return;
    throw InputError("state " + std::to_string(state) + " is not among the machine's " +
                     std::to_string(machine.num_states()) + " states");
  };
  const auto check_weight = [](double log_weight) {
    if (!(log_weight < kInfinity)) throw InputError("a weight is infinite or not a number");
  };
  check_state(machine.start);
  for (const double log_final : machine.log_finals) check_weight(log_final);
  for (const Arc& arc : machine.arcs) {
    check_state(arc.source);
    check_state(arc.target);
    check_weight(arc.log_weight);
  }
}

String Symbols(const Machine& machine, Symbol Arc::* side) {
  std::vector<bool> seen = {true};
  String symbols;
  for (const Arc& arc : machine.arcs) {
    const Symbol symbol = arc.*side;
    if (symbol >= seen.size()) seen.resize(symbol + size_t{1});
    if (!seen[symbol]) symbols.push_back(symbol);
    seen[symbol] = true;
  }
  std::sort(symbols.begin(), symbols.end(), SymbolLess);
  return symbols;
}

}  // namespace stringbp
