// Any acceptor as a lattice. It works in logarithms, so nothing underflows.
#pragma once

#include <mutex>
#include <optional>
#include <queue>
#include <vector>

#include "kernels/lattice.h"

namespace stringbp {

// An acceptor prepared for search. Safe to share between threads.
class IndexedAcceptor {
 public:
  explicit IndexedAcceptor(const Machine& acceptor);

  // The log of the sum over all strings, which may be +inf.
  double LogTotal() const { return sums().log_total; }

 private:
  friend class AcceptorLattice;

  struct Out {
    int32_t symbol;
    State target;
    double log_weight;
  };
  // States that reach each other by epsilon arcs. They are numbered consecutively.
  struct Cycle {
    State first, end;
    std::vector<double> star;  // Empty if it diverges.
  };
  struct Sums {
    double log_total;
    std::vector<double> log_bounds;  // On any one string from each state.
  };

  const Out* begin(State state) const { return outs_.data() + first_out_[state]; }
  const Out* end(State state) const { return outs_.data() + first_out_[state + 1]; }
  void AddCycle(State first, State end);
  double TighterBound(State state, const std::vector<double>& log_bounds) const;
  const Sums& sums() const;  // Computed on first use.

  Machine machine_;  // Trimmed, and numbered so that epsilon arcs lead forwards or within a cycle.
  SymbolIndex symbols_;
  std::vector<Out> outs_;  // By source, then by symbol.
  std::vector<uint32_t> first_out_;
  std::vector<int32_t> cycle_of_;  // Or -1.
  std::vector<Cycle> cycles_;
  mutable std::mutex mutex_;
  mutable std::optional<Sums> sums_;
};

class AcceptorLattice final : public Lattice {
 public:
  // Bounds cost a sum over the whole acceptor. Exact scoring needs none.
  AcceptorLattice(const IndexedAcceptor& acceptor, bool with_bounds);

  int32_t Find(Symbol label) const override { return acceptor_.symbols_.Find(label); }
  Symbol Label(int32_t symbol) const override { return acceptor_.symbols_.symbol(symbol); }
  double LogBound() const override;
  Frontier Start(Cut cut, Arena& arena) override;
  Frontier Advance(const Frontier& from, int32_t symbol, Cut cut, Arena& arena) override;
  double LogFinal(const Frontier& frontier) const override;
  double Extend(const Frontier& frontier, int32_t prefix, double log_threshold,
                std::vector<Extension>& extensions) override;

 private:
  using Arrival = std::pair<State, double>;

  double LogPromise(State state, double log_weight) const {
    return log_bounds_ ? log_weight + log_bounds_[state] : log_weight;
  }
  void TakeNextComponent();
  Frontier FollowEpsilons(double log_dropped, Cut cut, Arena& arena);

  const IndexedAcceptor& acceptor_;
  const double* log_bounds_ = nullptr;
  std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> arrivals_;
  std::vector<Arrival> component_;
  Tally tally_;
};

}  // namespace stringbp
