#include "kernels/acceptor_lattice.h"

#include <algorithm>
#include <cmath>

#include "automata/build.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "openfst/algorithms.h"
#include "sums/cycles.h"
#include "sums/forward_backward.h"

namespace stringbp {
namespace {

constexpr State kLargestCycle = 2048;
constexpr size_t kTighteningArcs = 4'000'000;
constexpr double kTiny = 1e-300;

}  // namespace

IndexedAcceptor::IndexedAcceptor(const Machine& acceptor)
    : machine_(Trim(acceptor)), symbols_(machine_, &Arc::input) {
  const Groups members = Members(Components(EpsilonArcs(machine_, &Arc::input)));
  std::vector<State> renumbered(machine_.num_states());
  const std::vector<double> log_finals = machine_.log_finals;
  for (State state = 0; state < machine_.num_states(); ++state) {
    renumbered[members.items[state]] = state;
    machine_.log_finals[state] = log_finals[members.items[state]];
  }
  machine_.start = renumbered[machine_.start];
  for (Arc& arc : machine_.arcs) {
    arc.source = renumbered[arc.source];
    arc.target = renumbered[arc.target];
  }

  Groups by_source = ArcsBySource(machine_, &Arc::input, symbols_);
  outs_.reserve(machine_.arcs.size());
  for (const uint32_t place : by_source.items) {
    const Arc& arc = machine_.arcs[place];
    outs_.push_back({symbols_.Find(arc.input), arc.target, arc.log_weight});
  }
  first_out_ = std::move(by_source.starts);
  cycle_of_.resize(machine_.num_states(), -1);
  for (size_t id = 0; id < members.size(); ++id)
    AddCycle(members.starts[id], members.starts[id + 1]);
}

void IndexedAcceptor::AddCycle(State first, State end) {
  const size_t n = end - first;
  if (end - first > kLargestCycle) {
    throw BudgetError("more than 2048 states of an acceptor reach each other by epsilon arcs");
  }
  std::vector<double> star;
  for (State state = first; state < end; ++state) {
    for (const Out* out = begin(state); out != this->end(state) && out->symbol == 0; ++out) {
      if (out->target >= end) continue;
      star.resize(n * n);
      star[(state - first) * n + out->target - first] += std::exp(out->log_weight);
    }
  }
  if (star.empty()) return;
  if (!Star(star, n)) star.clear();
  if (!std::all_of(star.begin(), star.end(), [](double sum) { return std::isnormal(sum); })) {
    throw BudgetError("the weights on a cycle of epsilon arcs are too far apart to sum");
  }
  std::fill(&cycle_of_[first], &cycle_of_[first] + n, cycles_.size());
  cycles_.push_back({first, end, std::move(star)});
}

// One string either ends here or goes on with one symbol, so take the best choice, not their sum.
double IndexedAcceptor::TighterBound(State state, const std::vector<double>& log_bounds) const {
  double by_epsilon = kLogZero, best_choice = machine_.log_finals[state];
  for (const Out* out = begin(state); out != end(state);) {
    const int32_t symbol = out->symbol;
    double sum = kLogZero;
    for (; out != end(state) && out->symbol == symbol; ++out) {
      sum = LogAdd(sum, out->log_weight + log_bounds[out->target]);
    }
    double& slot = symbol == 0 ? by_epsilon : best_choice;
    slot = std::max(slot, sum);
  }
  return LogAdd(by_epsilon, best_choice);
}

const IndexedAcceptor::Sums& IndexedAcceptor::sums() const {
  const std::lock_guard lock(mutex_);
  if (sums_) return *sums_;
  std::vector<double> log_bounds = BackwardSums(machine_);
  const double log_total = log_bounds[machine_.start];
  // The sum over all strings is a bound already. Each round keeps it one, and lowers it.
  const std::vector<uint32_t> order = Members(Components(machine_)).items;
  bool improving = std::isfinite(log_total);
  for (size_t work = 0; improving && work < kTighteningArcs; work += outs_.size()) {
    CheckInterrupt();
    improving = false;
    for (auto state = order.rbegin(); state != order.rend(); ++state) {
      const double bound = TighterBound(*state, log_bounds);
      improving |= bound < log_bounds[*state] - 0.01;
      log_bounds[*state] = bound;
    }
  }
  return sums_.emplace(Sums{log_total, std::move(log_bounds)});
}

AcceptorLattice::AcceptorLattice(const IndexedAcceptor& acceptor, bool with_bounds)
    : acceptor_(acceptor), tally_(acceptor.symbols_.size()) {
  if (with_bounds && acceptor.LogTotal() != kInfinity) {
    log_bounds_ = acceptor.sums().log_bounds.data();
  }
}

double AcceptorLattice::LogBound() const {
  return log_bounds_ ? log_bounds_[acceptor_.machine_.start] : kInfinity;
}

Frontier AcceptorLattice::Start(Cut cut, Arena& arena) {
  arrivals_.emplace(acceptor_.machine_.start, 0.0);
  return FollowEpsilons(kLogZero, cut, arena);
}

Frontier AcceptorLattice::Advance(const Frontier& from, int32_t symbol, Cut cut, Arena& arena) {
  for (const Entry& entry : from) {
    const auto* const end = acceptor_.end(entry.state);
    const auto* out = std::partition_point(acceptor_.begin(entry.state), end,
                                           [&](const auto& arc) { return arc.symbol < symbol; });
    for (; out != end && out->symbol == symbol; ++out) {
      arrivals_.emplace(out->target, entry.weight + out->log_weight);
    }
  }
  return FollowEpsilons(from.log_dropped, cut, arena);
}

// Moves the arrivals at the lowest state, or at its whole cycle, into `component_`.
void AcceptorLattice::TakeNextComponent() {
  const State lowest = arrivals_.top().first;
  const int32_t id = acceptor_.cycle_of_[lowest];
  const State first = id < 0 ? lowest : acceptor_.cycles_[id].first;
  const State end = id < 0 ? lowest + 1 : acceptor_.cycles_[id].end;
  component_.clear();
  for (State state = first; state < end; ++state) component_.emplace_back(state, kLogZero);
  double peak = kLogZero;
  for (; !arrivals_.empty() && arrivals_.top().first < end; arrivals_.pop()) {
    double& sum = component_[arrivals_.top().first - first].second;
    sum = LogAdd(sum, arrivals_.top().second);
    peak = std::max(peak, sum);
  }
  if (id < 0) return;

  const std::vector<double>& star = acceptor_.cycles_[id].star;
  const size_t n = component_.size();
  const bool diverges = star.empty() || peak == kInfinity;
  std::vector<double> sums(n, diverges ? kInfinity : 0);
  for (size_t i = 0; i < n && !diverges; ++i) {
    const double weight = std::exp(component_[i].second - peak);
    for (size_t j = 0; j < n && weight > 0; ++j) sums[j] += weight * star[i * n + j];
  }
  for (size_t j = 0; j < n; ++j) component_[j].second = peak + std::log(sums[j]);
}

Frontier AcceptorLattice::FollowEpsilons(double log_dropped, Cut cut, Arena& arena) {
  const size_t first = arena.size();
  const double log_ratio = cut.ratio > 0 ? std::log(cut.ratio) : kLogZero;
  double log_floor = cut.log_floor;
  while (!arrivals_.empty()) {
    TakeNextComponent();
    for (const auto& [state, log_weight] : component_) {
      const double log_promise = LogPromise(state, log_weight);
      log_floor = std::max(log_floor, LogTimes(log_promise, log_ratio));
      if (log_promise < log_floor) {
        log_dropped = std::max(log_dropped, log_promise);
        continue;
      }
      arena.push_back({0, state, log_weight});
      for (auto* out = acceptor_.begin(state); out != acceptor_.end(state) && !out->symbol; ++out) {
        if (out->target > component_.back().first) {
          arrivals_.emplace(out->target, log_weight + out->log_weight);
        }
      }
    }
  }
  return {&arena, first, arena.size(), 0, log_dropped};
}

double AcceptorLattice::LogFinal(const Frontier& frontier) const {
  double sum = kLogZero;
  for (const Entry& entry : frontier) {
    sum = LogAdd(sum, LogTimes(entry.weight, acceptor_.machine_.log_finals[entry.state]));
  }
  return sum;
}

double AcceptorLattice::Extend(const Frontier& frontier, int32_t prefix, double log_threshold,
                               std::vector<Extension>& extensions) {
  double peak = kLogZero;
  for (const Entry& entry : frontier) peak = std::max(peak, LogPromise(entry.state, entry.weight));
  for (const Entry& entry : frontier) {
    for (auto* out = acceptor_.begin(entry.state); out != acceptor_.end(entry.state); ++out) {
      if (out->symbol == 0) continue;
      const double log_promise = LogPromise(out->target, entry.weight + out->log_weight);
      tally_.Add(out->symbol, std::max(std::exp(log_promise - peak), kTiny));
    }
  }
  return tally_.Drain(std::exp(log_threshold - peak), 0, peak, prefix, extensions);
}

}  // namespace stringbp
