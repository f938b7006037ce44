#include "sums/forward_backward.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "automata/index.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "openfst/algorithms.h"
#include "sums/cycles.h"

namespace stringbp {
namespace {

constexpr size_t kMaxSampleSteps = 100'000'000;

std::vector<double> NormalizableBackwardSums(const Machine& machine) {
  std::vector<double> sums = BackwardSums(machine);
  if (sums[machine.start] == kInfinity) throw DivergenceError("the total weight is infinite");
  if (sums[machine.start] == kLogZero) throw ImpossibleError("every string has weight 0");
  return sums;
}

std::vector<double> ForwardSums(Machine machine) {
  for (Arc& arc : machine.arcs) std::swap(arc.source, arc.target);
  std::fill(machine.log_finals.begin(), machine.log_finals.end(), kLogZero);
  machine.log_finals[machine.start] = 0;
  return BackwardSums(machine);
}

}  // namespace

std::vector<double> BackwardSums(const Machine& machine) {
  const std::vector<int32_t> component_of = Components(machine);
  const Groups members = Members(component_of);
  std::vector<State> place_of(machine.num_states());
  const Groups by_source = ArcsBySource(machine);
  std::vector<double> sums(machine.num_states()), exits;
  Machine component;

  for (int32_t id = members.size(); id-- > 0;) {
    if (id % 64 == 0) CheckInterrupt();
    component.arcs.clear();
    component.log_finals.clear();
    for (const State state : members[id]) place_of[state] = component.AddState();
    for (const State state : members[id]) {
      exits.assign(1, machine.log_finals[state]);
      for (const uint32_t place : by_source[state]) {
        const Arc& arc = machine.arcs[place];
        if (arc.log_weight == kLogZero) continue;
        if (component_of[arc.target] != id) {
          exits.push_back(arc.log_weight + sums[arc.target]);
        } else {
          component.arcs.push_back({place_of[state], place_of[arc.target], 0, 0, arc.log_weight});
        }
      }
      component.log_finals[place_of[state]] = LogSum(exits);
    }
    if (!component.arcs.empty()) SumOverCycles(component);
    for (const State state : members[id]) sums[state] = component.log_finals[place_of[state]];
  }
  return sums;
}

bool Diverges(const Machine& machine) {
  constexpr double kLogHeavy = -3;
  // In an edit transducer the few heavy arcs, which copy, diverge by themselves.
  Machine heavy{{}, machine.log_finals, machine.start};
  std::copy_if(machine.arcs.begin(), machine.arcs.end(), std::back_inserter(heavy.arcs),
               [](const Arc& arc) { return arc.log_weight > kLogHeavy; });
  return LogTotal(heavy) == kInfinity || LogTotal(machine) == kInfinity;
}

double LogPathCount(Machine machine) {
  const auto count = [](double& log_weight) { log_weight = log_weight == kLogZero ? kLogZero : 0; };
  for (Arc& arc : machine.arcs) count(arc.log_weight);
  for (double& log_final : machine.log_finals) count(log_final);
  return LogTotal(machine);
}

Posteriors ForwardBackward(const Machine& machine) {
  const std::vector<double> backward = NormalizableBackwardSums(machine);
  const std::vector<double> forward = ForwardSums(machine);
  const auto share = [&](State state, double log_rest) {
    return std::exp(LogTimes(forward[state], log_rest) - backward[machine.start]);
  };
  Posteriors posteriors;
  for (const Arc& arc : machine.arcs) {
    posteriors.arcs.push_back(share(arc.source, LogTimes(arc.log_weight, backward[arc.target])));
  }
  for (State state = 0; state < machine.num_states(); ++state) {
    posteriors.finals.push_back(share(state, machine.log_finals[state]));
  }
  return posteriors;
}

std::vector<double> ArcPosteriors(const Machine* left, const Machine& transducer,
                                  const Machine* right) {
  // Each arc carries its number, counted from 1, on the tape that is not being matched.
  Machine traced = transducer;
  for (size_t i = 0; i < traced.arcs.size(); ++i) traced.arcs[i].output = i + 1;
  if (left) traced = Compose(*left, traced);
  for (Arc& arc : traced.arcs) {
    arc.input = arc.output;
    if (arc.input != kEpsilon) arc.output = transducer.arcs[arc.input - 1].output;
  }
  if (right) traced = Compose(traced, *right);

  const Posteriors posteriors = ForwardBackward(traced);
  std::vector<double> counts(transducer.arcs.size());
  for (size_t i = 0; i < traced.arcs.size(); ++i) {
    if (traced.arcs[i].input != kEpsilon) counts[traced.arcs[i].input - 1] += posteriors.arcs[i];
  }
  return counts;
}

std::vector<String> Sample(const Machine& acceptor, size_t count, uint64_t seed) {
  const std::vector<double> backward = NormalizableBackwardSums(acceptor);
  const Groups by_source = ArcsBySource(acceptor);
  std::mt19937_64 random(seed);
  // Null stands for stopping.
  const auto draw_arc = [&](State state) -> const Arc* {
    double rest = std::ldexp(random() >> 11, -53);
    const Arc* last_live = nullptr;
    for (const uint32_t place : by_source[state]) {
      const Arc& arc = acceptor.arcs[place];
      const double share =
          std::exp(LogTimes(arc.log_weight, backward[arc.target]) - backward[state]);
      if (share > 0) last_live = &arc;
      if ((rest -= share) < 0) return &arc;
    }
    return acceptor.log_finals[state] == kLogZero ? last_live : nullptr;
  };

  std::vector<String> samples(count);
  size_t steps = 0;
  for (String& sample : samples) {
    for (const Arc* arc = draw_arc(acceptor.start); arc; arc = draw_arc(arc->target)) {
      if (arc->input != kEpsilon) sample.push_back(arc->input);
      if (++steps % 1024 == 0) CheckInterrupt();
      if (steps > kMaxSampleSteps) throw BudgetError("the samples take more than 1e8 arcs in all");
    }
  }
  return samples;
}

}  // namespace stringbp
