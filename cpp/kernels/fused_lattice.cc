#include "kernels/fused_lattice.h"

#include <algorithm>
#include <cmath>

#include "base/append.h"

namespace stringbp {
namespace {

using Edge = InputGraph::Edge;
using Node = InputGraph::Node;
using Out = ArcTable::Out;

constexpr double kLeastPromise = 1e-200;
constexpr double kRescaleBelow = 1e-20;
// The share of the threshold that Extend may leave unassigned to symbols, and how much of what is
// left of it may go on all of a node's lesser arcs, on a row's lesser symbols, or on whole rows.
constexpr double kSlackShare = 0.4, kNodeShare = 0.1, kLesserShare = 0.2, kWholeShare = 0.05;

uint64_t Pack(uint64_t high, uint32_t low) { return high << 32 | low; }

template <class T>
[[gnu::noinline]] void Enlarge(std::vector<T>& scratch, size_t count) {
  scratch.resize(std::max<size_t>(2 * count, 32));
}

// The start of the vector, which then has at least `count` elements.
template <class T>
T* Room(std::vector<T>& scratch, size_t count) {
  if (count > scratch.size()) Enlarge(scratch, count);
  return scratch.data();
}

// Visits, in order, the numbers below `count` that pass a test. It does not branch on the outcome
// of a test, which is often close to a coin toss.
template <class Test, class Visit>
void ForEachIf(size_t count, Test test, Visit visit) {
  for (size_t first = 0; first < count; first += 64) {
    uint64_t passed = 0;
    for (size_t i = std::min(count, first + 64); i-- > first;) passed = 2 * passed + test(i);
    for (; passed != 0; passed &= passed - 1) visit(first + __builtin_ctzll(passed));
  }
}

}  // namespace

// Builds one frontier. It notes all the arrivals before it asks which are worth keeping, so that
// the processor can wait for many arcs at once.
class FusedLattice::Spreader {
 public:
  Spreader(FusedLattice& lattice, double log_scale, Cut cut)
      : lattice_(lattice),
        graph_(lattice.graph_),
        log_scale_(log_scale),
        log_floor_(cut.log_floor),
        ratio_(cut.ratio),
        asked_floor_(lattice.floor_exp_(cut.log_floor - log_scale)),
        floor_(std::max(asked_floor_, kLeastPromise)),
        next_(lattice.arrivals_.data()),
        last_(next_ + lattice.arrivals_.size()) {
    lattice.places_.Clear();
  }

  void Enter(int32_t node, int32_t state) {
    Offer({node, state, 1}, graph_.node(node).bounds + state);
  }

  // Follows the arcs that write `symbol`, with or without reading one. Each kind of arc has a loop
  // of its own. For a light entry, only the top arcs of its node's first edge can matter.
  void Emit(const Frontier& from, int32_t symbol) {
    const Entry* const entries = from.begin();
    const size_t count = from.last - from.first;
    const auto node_of = [&](const Entry& entry) -> const Node& { return graph_.node(entry.node); };
    ForEachIf(
        count, [&](size_t i) { return node_of(entries[i]).top_symbol == symbol; },
        [&](size_t i) { ReadTop(entries[i], *graph_.begin(node_of(entries[i]))); });
    RaiseFloor();

    Entry* const heavy = Room(lattice_.entries_, count);
    size_t num_heavy = 0;
    for (size_t i = 0; i < count; ++i) {
      heavy[num_heavy] = entries[i];
      num_heavy += MightKeep(entries[i].weight, node_of(entries[i]).lesser);
    }
    ForEachIf(
        num_heavy, [&](size_t i) { return MightKeep(heavy[i].weight, node_of(heavy[i]).later); },
        [&](size_t i) { ReadLaterEdges(heavy[i], symbol); });
    const auto might_read = [&](size_t i) {
      const Node& node = node_of(heavy[i]);
      return node.first_edge != node.end_edge &&
             MightReadOther(heavy[i], *graph_.begin(node), symbol);
    };
    ForEachIf(num_heavy, might_read,
              [&](size_t i) { ReadAll(heavy[i], *graph_.begin(node_of(heavy[i]))); });
    const auto might_insert = [&](size_t i) {
      const ArcTable& insertions = node_of(heavy[i]).subset->insertions;
      const ArcTable::Gist& gist = insertions.gists()[heavy[i].state];
      const bool is_top = symbol == insertions.limits().top_symbol;
      return MightKeep(heavy[i].weight, *(is_top ? &gist.top : &gist.other));
    };
    ForEachIf(num_heavy, might_insert, [&](size_t i) {
      const auto [id, state, weight] = heavy[i];
      const Node& node = graph_.node(id);
      Postpone({node.subset->insertions.rows() + state, node.bounds, weight, id});
    });

    const Lookup* const lookups = lattice_.lookups_.data();
    for (size_t i = 0; i < num_lookups_; ++i) lookups[i].row->Prefetch(symbol);
    for (size_t i = 0; i < num_lookups_; ++i) {
      const Lookup& lookup = lookups[i];
      lookup.row->ForSymbol(symbol, [&](const Out& out) {
        Offer({lookup.node, out.target, lookup.weight * out.weight}, lookup.bounds + out.target);
      });
    }
  }

  Frontier Finish(double log_dropped, Arena& arena) {
    RaiseFloor();
    Merge([](size_t) {});
    FollowDeletions();
    const bool has_underflowed = pruned_ && ratio_ == 0 && floor_ > asked_floor_;
    if (has_underflowed || peak_ > 1 / kLeastWeight) throw NotFusable();
    if (pruned_) {
      const bool has_risen = floor_ > asked_floor_;
      log_dropped = std::max(log_dropped, has_risen ? std::log(floor_) + log_scale_ : log_floor_);
    }
    Entry* const entries = lattice_.entries_.data();
    if (size_ > 0 && (peak_ < kRescaleBelow || peak_ > 1 / kRescaleBelow)) {
      for (size_t i = 0; i < size_; ++i) entries[i].weight /= peak_;
      log_scale_ += std::log(peak_);
    }
    arena.insert(arena.end(), entries, entries + size_);
    return {&arena, arena.size() - size_, arena.size(), log_scale_, log_dropped};
  }

 private:
  void Offer(Entry entry, const double* bound) {
    if (next_ == last_) {
      const size_t count = lattice_.arrivals_.size();
      next_ = Room(lattice_.arrivals_, count + 1) + count;
      last_ = lattice_.arrivals_.data() + lattice_.arrivals_.size();
    }
    __builtin_prefetch(bound);
    *next_++ = {entry, bound};
  }

  void Follow(const Edge& edge, double weight, int32_t target, double arc_weight) {
    static constexpr double kNoWay = 0;  // A gist has weight 0 for an arc that it lacks.
    Offer({edge.child, target, weight * edge.ratio * arc_weight},
          arc_weight > 0 ? edge.child_bounds + target : &kNoWay);
  }

  // In a beam, the floor follows the best promise so far.
  void RaiseFloor() {
    if (ratio_ == 0) return;
    for (; lattice_.arrivals_.data() + num_seen_ != next_; ++num_seen_) {
      const Arrival& arrival = lattice_.arrivals_[num_seen_];
      floor_ = std::max(floor_, ratio_ * arrival.entry.weight * *arrival.bound);
    }
  }

  // Whether an arc no heavier than `limit` might be worth following.
  bool MightKeep(double weight, double limit) {
    const bool might = weight * limit >= floor_;
    pruned_ |= !might & (limit > 0);
    return might;
  }

  // Whether the edge may write the symbol, but not as its top symbol, with weight worth keeping.
  bool MightReadOther(const Entry& entry, const Edge& edge, int32_t symbol) {
    const double limit = std::max(edge.ratio, kLeastWeight) * edge.gists[entry.state].other;
    return MightKeep(entry.weight, limit) & (edge.top_symbol != symbol);
  }

  // Follows all the edges of the entry's node but the first.
  void ReadLaterEdges(const Entry entry, int32_t symbol) {
    const Node& node = graph_.node(entry.node);
    graph_.ForLaterTopSymbol(node, symbol, [&](const Edge& edge) { ReadTop(entry, edge); });
    RaiseFloor();
    const Edge* const edges = graph_.begin(node) + 1;
    size_t count = 0;
    while (edges + count != graph_.end(node) && MightKeep(entry.weight, edges[count].reach.other))
      ++count;
    ForEachIf(
        count, [&](size_t i) { return MightReadOther(entry, edges[i], symbol); },
        [&](size_t i) { ReadAll(entry, edges[i]); });
  }

  void ReadTop(const Entry& entry, const Edge& edge) {
    const ArcTable::Gist& gist = edge.gists[entry.state];
    if (!gist.is_complete()) return ReadAll(entry, edge);
    Follow(edge, entry.weight, gist.top_target, gist.top);
  }

  void ReadAll(const Entry& entry, const Edge& edge) {
    Postpone({edge.rows + entry.state, edge.child_bounds, entry.weight * edge.ratio, edge.child});
  }

  void Postpone(Lookup lookup) {
    __builtin_prefetch(lookup.row);
    Room(lattice_.lookups_, num_lookups_ + 1)[num_lookups_] = lookup;
    ++num_lookups_;
  }

  // Adds the arrivals that promise enough to the entries of their cells, and forgets them all.
  // Calls `reached` with the place of each such entry.
  template <class Reached>
  void Merge(Reached reached) {
    Arrival* const arrivals = lattice_.arrivals_.data();
    const size_t count = std::exchange(next_, arrivals) - arrivals;
    Entry* const entries = Room(lattice_.entries_, size_ + count);
    lattice_.places_.Reserve(size_ + count);
    const auto is_kept = [&](size_t i) {
      return MightKeep(arrivals[i].entry.weight, *arrivals[i].bound);
    };
    ForEachIf(count, is_kept, [&](size_t i) {
      const auto [entry, bound] = arrivals[i];
      peak_ = std::max(peak_, entry.weight * *bound);
      entries[size_] = {entry.node, entry.state, 0};
      const uint32_t place = lattice_.places_.Number(reinterpret_cast<uintptr_t>(bound));
      entries[place].weight += entry.weight;
      size_ += place == size_;
      reached(place);
    });
  }

  bool MightDelete(const Entry& entry) {
    const Node& node = graph_.node(entry.node);
    if (node.first_edge == node.end_edge) return false;
    const Edge* const edge = graph_.begin(node);
    const double first = std::max(edge->ratio, kLeastWeight) * edge->gists[entry.state].silent;
    return MightKeep(entry.weight, std::max(first, edge->later_silent));
  }

  // Follows the arcs that read a symbol and write none, parents before their children.
  void FollowDeletions() {
    std::vector<uint64_t>& heap = lattice_.deleting_;
    size_t count = 0;
    const auto might_delete = [&](size_t place) { return MightDelete(lattice_.entries_[place]); };
    const auto push = [&](size_t place) {
      Room(heap, count + 1)[count] = Pack(lattice_.entries_[place].node, place);
      std::push_heap(heap.begin(), heap.begin() + ++count);
    };
    ForEachIf(size_, might_delete, push);
    while (count > 0) {
      const uint64_t node = heap[0] >> 32;
      for (uint64_t last = UINT64_MAX; count > 0 && heap[0] >> 32 == node;) {
        std::pop_heap(heap.begin(), heap.begin() + count);
        const uint64_t next = heap[--count];
        if (std::exchange(last, next) != next) Delete(lattice_.entries_[uint32_t(next)]);
      }
      Merge([&](size_t place) {
        if (might_delete(place)) push(place);
      });
    }
  }

  void Delete(const Entry entry) {
    const Node& node = graph_.node(entry.node);
    const Edge *edge = graph_.begin(node), *const end = graph_.end(node);
    do {
      const ArcTable::Gist& gist = edge->gists[entry.state];
      if (gist.is_complete()) {
        Follow(*edge, entry.weight, gist.silent_target, gist.silent);
      } else {
        edge->step->arcs.ForSilent(entry.state, [&](const Out& out) {
          Follow(*edge, entry.weight, out.target, out.weight);
        });
      }
    } while (MightKeep(entry.weight, edge->later_silent) && ++edge != end);
  }

  FusedLattice& lattice_;
  const InputGraph& graph_;
  double log_scale_, log_floor_, ratio_, asked_floor_, floor_, peak_ = 0;
  Arrival *next_, *last_;  // The free part of `arrivals_`.
  size_t num_lookups_ = 0, num_seen_ = 0;
  uint32_t size_ = 0;  // Of the frontier.
  bool pruned_ = false;
};

Frontier FusedLattice::Start(Cut cut, Arena& arena) {
  if (graph_.empty()) return {&arena, 0, 0, 0, kLogZero};
  Spreader spreader(*this, graph_.log_scale(), cut);
  spreader.Enter(graph_.root(), graph_.start_state());
  return spreader.Finish(kLogZero, arena);
}

// Inlining everything keeps the spreader in registers.
[[gnu::flatten]] Frontier FusedLattice::Advance(const Frontier& from, int32_t symbol, Cut cut,
                                                Arena& arena) {
  if (from.empty()) return {&arena, 0, 0, 0, from.log_dropped};
  Spreader spreader(*this, from.log_scale, cut);
  spreader.Emit(from, symbol);
  return spreader.Finish(from.log_dropped, arena);
}

double FusedLattice::LogFinal(const Frontier& frontier) const {
  // Entries tend to come in runs with one final weight, which then need one logarithm.
  double log_sum = kLogZero, log_run_final = kLogZero, run = 0;
  const auto end_run = [&] {
    if (run > 0) log_sum = LogAdd(log_sum, std::log(std::exchange(run, 0)) + log_run_final);
  };
  for (const Entry& entry : frontier) {
    const Node& node = graph_.node(entry.node);
    if (node.log_final == kLogZero) continue;
    if (node.log_final != log_run_final) end_run();
    log_run_final = node.log_final;
    run += entry.weight * node.subset->finals[entry.state];
  }
  end_run();
  return log_sum + frontier.log_scale;
}

double FusedLattice::Extend(const Frontier& frontier, int32_t prefix, double log_threshold,
                            std::vector<Extension>& extensions) {
  const double threshold = threshold_exp_(log_threshold - frontier.log_scale);
  double slack = 0;
  size_t num_lookups = 0;
  // Credits a promise to every symbol at once, if it is small enough.
  const auto lump = [&](double promise, double share) {
    if (promise > share * (kSlackShare * threshold - slack)) return false;
    slack += promise;
    return true;
  };
  const auto tally = [&](const ArcTable::Row* rows, const ArcTable::Gist& gist, int32_t state,
                         int32_t top_symbol, double weight, const double* bounds) {
    if (gist.is_complete() && lump(weight * gist.other, kLesserShare)) {
      return tally_.Add(top_symbol, weight * gist.top * bounds[gist.top_target]);
    }
    __builtin_prefetch(rows + state);
    Room(lookups_, num_lookups + 1)[num_lookups] = {rows + state, bounds, weight, 0};
    ++num_lookups;
  };

  for (const Entry& entry : frontier) {
    const Node& node = graph_.node(entry.node);
    const double weight = std::max(entry.weight, kLeastWeight);
    if (lump(weight * node.lesser, kNodeShare)) {
      if (node.top_symbol == 0) continue;
      const Edge& edge = *graph_.begin(node);
      const ArcTable::Gist& gist = edge.gists[entry.state];
      const double bound = gist.is_complete() ? edge.child_bounds[gist.top_target] : 1;
      tally_.Add(node.top_symbol, std::max(weight * edge.ratio, kLeastWeight) * gist.top * bound);
      continue;
    }
    for (const Edge* edge = graph_.begin(node); edge != graph_.end(node); ++edge) {
      if (lump(weight * edge->reach.any_symbol, kWholeShare)) break;
      tally(edge->rows, edge->gists[entry.state], entry.state, edge->top_symbol,
            std::max(weight * edge->ratio, kLeastWeight), edge->child_bounds);
    }
    const ArcTable& insertions = node.subset->insertions;
    tally(insertions.rows(), insertions.gists()[entry.state], entry.state,
          insertions.limits().top_symbol, weight, node.bounds);
  }
  for (size_t i = 0; i < num_lookups; ++i) lookups_[i].row->PrefetchAll();
  for (size_t i = 0; i < num_lookups; ++i) {
    const Lookup lookup = lookups_[i];
    lookup.row->ForAllSymbols([&](const Out& out) {
      tally_.Add(out.symbol, lookup.weight * out.weight * lookup.bounds[out.target]);
    });
  }
  return tally_.Drain(threshold, slack, frontier.log_scale, prefix, extensions);
}

}  // namespace stringbp
