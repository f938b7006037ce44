#include "automata/build.h"

#include <utility>

#include "lists/trie.h"

namespace stringbp {
namespace {

// Adds the states and arcs of `other`, unconnected, and returns the new number of its start.
State AddCopy(Machine& machine, const Machine& other) {
  const State offset = machine.num_states();
  for (const double log_final : other.log_finals) machine.AddState(log_final);
  for (Arc arc : other.arcs) {
    arc.source += offset;
    arc.target += offset;
    machine.arcs.push_back(arc);
  }
  CheckGrowth(machine);
  return other.start + offset;
}

}  // namespace

Machine FromStrings(const StringList& list) {
  const Trie trie = BuildTrie(list.strings);
  Machine machine;
  machine.log_finals.resize(trie.size(), kLogZero);
  for (State state = 0; state < machine.num_states(); ++state) {
    const TrieNode& node = trie[state];
    if (node.string >= 0) machine.log_finals[state] = list.log_weights[node.string];
    for (State child = node.first_child; child < node.end_child; ++child) {
      machine.arcs.push_back({state, child, trie[child].symbol, trie[child].symbol, 0});
    }
  }
  return machine;
}

Machine Project(Machine machine, Side side) {
  for (Arc& arc : machine.arcs) arc.*Opposite(side) = arc.*side;
  return machine;
}

Machine Invert(Machine machine) {
  for (Arc& arc : machine.arcs) std::swap(arc.input, arc.output);
  return machine;
}

Machine EpsilonArcs(const Machine& machine, Side side) {
  Machine part{{}, machine.log_finals, machine.start};
  for (const Arc& arc : machine.arcs) {
    if (arc.*side == kEpsilon && arc.log_weight != kLogZero) part.arcs.push_back(arc);
  }
  return part;
}

Machine Scale(Machine machine, double log_factor) {
  for (double& log_final : machine.log_finals) log_final += log_factor;
  return machine;
}

Machine Union(Machine first, const Machine& second) {
  const State starts[] = {first.start, AddCopy(first, second)};
  first.start = first.AddState();
  for (const State start : starts)
    first.arcs.push_back({first.start, start, kEpsilon, kEpsilon, 0});
  return first;
}

Machine Concatenate(Machine first, const Machine& second) {
  const State count = first.num_states();
  const State start = AddCopy(first, second);
  for (State state = 0; state < count; ++state) {
    const double log_final = std::exchange(first.log_finals[state], kLogZero);
    if (log_final != kLogZero) first.arcs.push_back({state, start, kEpsilon, kEpsilon, log_final});
  }
  return first;
}

}  // namespace stringbp
