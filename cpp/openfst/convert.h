// Between our machines and OpenFst's, whose weights are negative logarithms.
#pragma once

#include <fst/vector-fst.h>

#include "automata/index.h"
#include "automata/machine.h"

namespace stringbp {

using LogFst = fst::VectorFst<fst::Log64Arc>;

// Copies the arcs of non-zero weight in the order of `by_source`, each as `relabel` returns it.
template <class Fst, class Relabel>
Fst ToFst(const Machine& machine, const Groups& by_source, Relabel relabel) {
  Fst result;
  result.ReserveStates(machine.num_states());
  for (const double log_final : machine.log_finals) result.SetFinal(result.AddState(), -log_final);
  result.SetStart(machine.start);
  for (State state = 0; state < machine.num_states(); ++state) {
    result.ReserveArcs(state, by_source[state].size());
    for (const uint32_t place : by_source[state]) {
      const Arc arc = relabel(machine.arcs[place]);
      if (arc.log_weight == kLogZero) continue;
      result.AddArc(state, typename Fst::Arc(arc.input, arc.output, -arc.log_weight, arc.target));
    }
  }
  return result;
}

template <class Fst = LogFst>
Fst ToFst(const Machine& machine) {
  return ToFst<Fst>(machine, ArcsBySource(machine), [](const Arc& arc) { return arc; });
}

// Visits the states in order, so that a lazy machine is expanded within our budget.
template <class Fst>
Machine FromFst(const Fst& source) {
  Machine machine;
  if (source.Start() == fst::kNoStateId) return machine;
  machine.log_finals.clear();
  machine.start = source.Start();
  for (State state = 0, last = machine.start; state <= last; ++state) {
    machine.AddState(-source.Final(state).Value());
    for (fst::ArcIterator<Fst> arcs(source, state); !arcs.Done(); arcs.Next()) {
      const auto& arc = arcs.Value();
      machine.arcs.push_back({state, arc.nextstate, static_cast<Symbol>(arc.ilabel),
                              static_cast<Symbol>(arc.olabel), -arc.weight.Value()});
      last = std::max(last, arc.nextstate);
    }
    CheckGrowth(machine);
  }
  if (source.Properties(fst::kError, false)) throw std::logic_error("OpenFst reported an error");
  return machine;
}

}  // namespace stringbp
