// A transducer, indexed for feeding strings into one of its tapes.
//
// After any input prefix the transducer is in one of a *subset* of its states, and each input
// symbol is a *step* from one subset to another, with a table of arcs. That is the subset
// construction, done lazily and kept. A contextual edit transducer with a million arcs has 32
// subsets of 63 states, and its steps are small dense tables.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "automata/index.h"
#include "base/index_map.h"
#include "kernels/arc_table.h"
#include "kernels/matrix.h"
#include "lists/trie.h"

namespace stringbp {

// The fused kernels hold weights between this and its inverse, so that no product of three
// underflows.
inline constexpr double kLeastWeight = 1e-100;

// Thrown when a message is beyond the fused kernels. The caller composes explicitly instead.
struct NotFusable {};

struct Subset;

struct Step {
  ArcTable arcs;
  Subset* target;
  std::optional<Matrix> matrix;  // Sums over outputs. Made once a route takes the step often.
  uint32_t id;
};

// The paths without input among the states of a subset.
struct Closure {
  // Consecutive states whose arcs lead to earlier stages, or around cycles.
  struct Stage {
    int32_t first, end;
    Matrix exits, star;
  };

  std::vector<Stage> stages;
  std::vector<int32_t> diverging;  // States on a divergent cycle, whose star is a mere stand-in.
};

// States that are closed under arcs without input.
struct Subset {
  ArcTable insertions;  // The arcs without input.
  std::vector<State> states;
  std::vector<double> finals;
  Closure closures[2];  // By Outputs.
  std::unordered_map<int32_t, Step> steps;
  uint32_t id;
};

// Safe to share between threads. Results never depend on what it has cached.
class Channel {
 public:
  Channel(SharedMachine transducer, Side input);

  const Machine& transducer() const { return *transducer_; }
  Side input() const { return input_; }
  const SymbolIndex& input_symbols() const { return input_symbols_; }
  const SymbolIndex& output_symbols() const { return output_symbols_; }

  // The transducer without epsilon:epsilon arcs, or null if they cannot go. The next three need it.
  const Machine* machine() const { return machine_.get(); }
  // Whether it has arcs without input, and whether they form a cycle.
  bool inserts() const { return inserts_; }
  bool inserts_without_end() const { return !cycles_.empty(); }
  // The places of a state's arcs that read one of `input_symbols`.
  Groups::Range Row(State state, int32_t symbol) const {
    if (!has_group_per_row_) return SearchRow(state, symbol);
    return arcs_[size_t{1} * state * input_symbols_.size() + symbol];
  }

  // The way of a trie through the channel.
  struct Route {
    std::shared_ptr<const void> keep_alive;
    const Subset* start;
    int32_t start_state;
    std::vector<const Step*> steps;  // Into each node; null at the root and where no path leads.
    IndexMap frequent;  // With Outputs::kSum, the ids of the steps whose matrix is worth using.
  };
  Route Follow(const Trie& trie, Outputs outputs) const;

 private:
  class Builder;
  struct Cache;
  // A strongly connected component of the arcs without input.
  struct Cycle {
    std::vector<double> stars[2];  // By Outputs, between its members. Empty if it is too large.
    bool diverges[2] = {};
  };

  Groups::Range SearchRow(State state, int32_t symbol) const;
  void FindStages();
  Cycle MakeCycle(int32_t component, const Machine& insertions, const Groups& by_source) const;

  SharedMachine transducer_;
  std::shared_ptr<const Machine> machine_;
  Side input_;
  SymbolIndex input_symbols_, output_symbols_;
  Groups arcs_;  // By source, then by input symbol.
  bool has_group_per_row_ = false, inserts_ = false;
  std::vector<int32_t> component_of_, stage_of_;
  Groups members_;
  std::unordered_map<int32_t, Cycle> cycles_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<Cache> cache_;
};

}  // namespace stringbp
