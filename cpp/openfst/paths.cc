#include <fst/rmepsilon.h>
#include <fst/shortest-path.h>

#include <deque>

#include "automata/build.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "openfst/algorithms.h"
#include "openfst/convert.h"

namespace stringbp {
namespace {

using TropicalArc = fst::ArcTpl<fst::TropicalWeightTpl<double>>;
using TropicalFst = fst::VectorFst<TropicalArc>;

constexpr double kMaxEpsilonGrowth = 16;
constexpr double kMaxVisits = 1e8;

// First in, first out, which makes the search Bellman and Ford's: it visits no state more often
// than there are states, unless a cycle weighs more than 1. OpenFst alone would then never stop.
class CountingQueue : public fst::QueueBase<State> {
 public:
  explicit CountingQueue(double states) : QueueBase(fst::OTHER_QUEUE), enough_(states * states) {}

  State Head() const override { return queue_.front(); }
  void Dequeue() override { queue_.pop_front(); }
  void Update(State) override {}
  bool Empty() const override { return queue_.empty(); }
  void Clear() override { queue_.clear(); }
  void Enqueue(State state) override {
    CheckInterrupt();
    if (++visits_ > enough_) throw DivergenceError("no path is best: a cycle weighs more than 1");
    if (visits_ > kMaxVisits) throw BudgetError("the best path was not found in 1e8 steps");
    queue_.push_back(state);
  }

 private:
  std::deque<State> queue_;
  double enough_;
  double visits_ = 0;
};

// At least as many arcs as are left after removing epsilons; infinite if they form a cycle.
double SizeWithoutEpsilons(const Machine& machine) {
  Machine silent = EpsilonArcs(EpsilonArcs(machine, &Arc::input), &Arc::output);
  std::vector<double> sizes(machine.num_states(), 1);
  for (const Arc& arc : machine.arcs) ++sizes[arc.source];
  const std::vector<int32_t> order = Components(silent);
  std::sort(silent.arcs.begin(), silent.arcs.end(),
            [&](const Arc& a, const Arc& b) { return order[a.source] > order[b.source]; });
  for (const Arc& arc : silent.arcs) {
    if (order[arc.source] == order[arc.target]) return kInfinity;
    sizes[arc.source] += sizes[arc.target];
  }
  return std::accumulate(sizes.begin(), sizes.end(), 0.0);
}

}  // namespace

std::optional<Machine> RemoveEpsilons(const Machine& machine) {
  const double limit = kMaxEpsilonGrowth * (machine.arcs.size() + machine.num_states() + 1000);
  if (SizeWithoutEpsilons(machine) > std::min<double>(limit, kMaxArcs)) return std::nullopt;
  LogFst result = ToFst(machine);
  fst::RmEpsilon(&result, /*connect=*/true, fst::Log64Weight::Zero(), fst::kNoStateId, /*delta=*/0);
  return FromFst(result);
}

std::optional<std::pair<String, double>> BestPath(const Machine& acceptor) {
  const auto source = ToFst<TropicalFst>(Trim(acceptor));
  CountingQueue queue(source.NumStates() + 1);
  const fst::ShortestPathOptions<TropicalArc, CountingQueue, fst::AnyArcFilter<TropicalArc>>
      options(&queue, {});
  TropicalFst path;
  std::vector<TropicalArc::Weight> distances;
  fst::ShortestPath(source, &path, &distances, options);
  State state = path.Start();
  if (state == fst::kNoStateId) return std::nullopt;

  String string;
  double log_weight = 0;
  while (path.NumArcs(state) > 0) {
    const TropicalArc arc = fst::ArcIterator<TropicalFst>(path, state).Value();
    if (arc.ilabel != 0) string.push_back(arc.ilabel);
    log_weight -= arc.weight.Value();
    state = arc.nextstate;
  }
  return std::pair(string, log_weight - path.Final(state).Value());
}

}  // namespace stringbp
