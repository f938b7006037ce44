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
// left of it may go on a row's lesser symbols, or on whole rows.
constexpr double kSlackShare = 0.4, kLesserShare = 0.2, kWholeShare = 0.01;

uint64_t Pack(uint64_t high, uint32_t low) { return high << 32 | low; }

}  // namespace

// Builds one frontier.
class FusedLattice::Spreader {
 public:
  Spreader(FusedLattice& lattice, double log_scale, Cut cut, Arena& arena)
      : lattice_(lattice),
        graph_(lattice.graph_),
        arena_(arena),
        first_(arena.size()),
        log_scale_(log_scale),
        log_floor_(cut.log_floor),
        ratio_(cut.ratio),
        asked_floor_(lattice.exp_(cut.log_floor - log_scale)),
        floor_(std::max(asked_floor_, kLeastPromise)) {
    lattice_.places_.Clear();
  }

  // Adds weight to a cell. Returns its entry, or null if the weight is not worth keeping.
  const Entry* Arrive(int32_t node, const double* bounds, int32_t state, double weight) {
    if (!IsWorthKeeping(weight, bounds[state])) return nullptr;
    const size_t place = lattice_.places_.Insert(Pack(node, state), arena_.size());
    if (place == arena_.size()) return &Append(arena_, {node, state, weight});
    arena_[place].weight += weight;
    return &arena_[place];
  }

  // Follows the arcs that write `symbol`, with or without reading one.
  void Emit(const Entry& entry, int32_t symbol) {
    const Node& node = graph_.node(entry.node);
    const Edge *edge = graph_.begin(node), *const end = graph_.end(node);
    for (; edge != end && MightKeep(entry.weight, edge->reach.other); ++edge)
      Read(entry, *edge, symbol);
    if (edge != end && MightKeep(entry.weight, edge->reach.top)) {
      for (; edge != end; ++edge) {
        if (edge->top_symbol == symbol) Read(entry, *edge, symbol);
      }
    }
    const ArcTable& insertions = node.subset->insertions;
    if (!MightKeep(entry.weight, insertions.limits().For(symbol))) return;
    const double other = insertions.gists()[entry.state].other;
    if (symbol != insertions.limits().top_symbol && !MightKeep(entry.weight, other)) return;
    insertions.ForSymbol(entry.state, symbol, [&](const Out& out) {
      Arrive(entry.node, node.bounds, out.target, entry.weight * out.weight);
    });
  }

  Frontier Finish(double log_dropped) {
    if (ratio_ > 0) DropWhatFellBehind();
    FollowDeletions();
    const bool has_underflowed = pruned_ && ratio_ == 0 && floor_ > asked_floor_;
    if (has_underflowed || peak_ > 1 / kLeastWeight) throw NotFusable();
    if (pruned_) {
      const bool has_risen = floor_ > asked_floor_;
      log_dropped = std::max(log_dropped, has_risen ? std::log(floor_) + log_scale_ : log_floor_);
    }
    if (peak_ > 0 && (peak_ < kRescaleBelow || peak_ > 1 / kRescaleBelow)) {
      for (size_t i = first_; i < arena_.size(); ++i) arena_[i].weight /= peak_;
      log_scale_ += std::log(peak_);
    }
    return {&arena_, first_, arena_.size(), log_scale_, log_dropped};
  }

 private:
  bool IsWorthKeeping(double weight, double bound) {
    const double promise = weight * bound;
    if (!(promise >= floor_)) {
      pruned_ |= bound > 0;
      return false;
    }
    peak_ = std::max(peak_, promise);
    floor_ = std::max(floor_, ratio_ * peak_);
    return true;
  }

  // Whether an arc no heavier than `limit` might be worth following.
  bool MightKeep(double weight, double limit) {
    if (weight * limit >= floor_) return true;
    pruned_ |= limit > 0;
    return false;
  }

  void Read(const Entry& entry, const Edge& edge, int32_t symbol) {
    const double weight = entry.weight * edge.ratio;
    const auto follow = [&](const Out& out) {
      Arrive(edge.child, edge.child_bounds, out.target, weight * out.weight);
    };
    const ArcTable::Gist& gist = edge.gists[entry.state];
    if (!gist.is_complete() || (symbol != edge.top_symbol && MightKeep(weight, gist.other))) {
      edge.step->arcs.ForSymbol(entry.state, symbol, follow);
    } else if (symbol == edge.top_symbol && gist.top > 0) {
      follow({symbol, gist.top_target, gist.top});
    }
  }

  // The floor has risen since the first entries were kept.
  void DropWhatFellBehind() {
    lattice_.places_.Clear();
    size_t kept = first_;
    for (size_t place = first_; place < arena_.size(); ++place) {
      const Entry entry = arena_[place];
      if (!IsWorthKeeping(entry.weight, graph_.node(entry.node).bounds[entry.state])) continue;
      lattice_.places_.Insert(Pack(entry.node, entry.state), kept);
      arena_[kept++] = entry;
    }
    arena_.resize(kept);
  }

  // Follows the arcs that read a symbol and write none, parents before their children.
  void FollowDeletions() {
    std::vector<uint64_t>& heap = lattice_.deleting_;
    const auto consider = [&](const Entry& entry) {
      const Node& node = graph_.node(entry.node);
      if (node.first_edge == node.end_edge) return;
      if (!MightKeep(entry.weight, graph_.begin(node)->reach.silent)) return;
      heap.push_back(Pack(entry.node, &entry - arena_.data()));
      std::push_heap(heap.begin(), heap.end());
    };
    std::for_each(arena_.begin() + first_, arena_.end(), consider);
    for (uint64_t last = UINT64_MAX; !heap.empty();) {
      std::pop_heap(heap.begin(), heap.end());
      const uint64_t next = heap.back();
      heap.pop_back();
      if (std::exchange(last, next) == next) continue;
      const Entry entry = arena_[static_cast<uint32_t>(next)];
      const Node& node = graph_.node(entry.node);
      for (const Edge* edge = graph_.begin(node);
           edge != graph_.end(node) && MightKeep(entry.weight, edge->reach.silent); ++edge) {
        const auto follow = [&](const Out& out) {
          const double weight = entry.weight * edge->ratio * out.weight;
          if (auto* reached = Arrive(edge->child, edge->child_bounds, out.target, weight))
            consider(*reached);
        };
        const ArcTable::Gist& gist = edge->gists[entry.state];
        if (!gist.is_complete()) {
          edge->step->arcs.ForSilent(entry.state, follow);
        } else if (gist.silent > 0) {
          follow({0, gist.silent_target, gist.silent});
        }
      }
    }
  }

  FusedLattice& lattice_;
  const InputGraph& graph_;
  Arena& arena_;
  size_t first_;
  double log_scale_, log_floor_, ratio_, asked_floor_, floor_, peak_ = 0;
  bool pruned_ = false;
};

Frontier FusedLattice::Start(Cut cut, Arena& arena) {
  if (graph_.empty()) return {&arena, 0, 0, 0, kLogZero};
  Spreader spreader(*this, graph_.log_scale(), cut, arena);
  spreader.Arrive(graph_.root(), graph_.node(graph_.root()).bounds, graph_.start_state(), 1);
  return spreader.Finish(kLogZero);
}

Frontier FusedLattice::Advance(const Frontier& from, int32_t symbol, Cut cut, Arena& arena) {
  if (from.empty()) return {&arena, 0, 0, 0, from.log_dropped};
  Spreader spreader(*this, from.log_scale, cut, arena);
  for (const Entry& entry : from) spreader.Emit(entry, symbol);
  return spreader.Finish(from.log_dropped);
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
  const double threshold = exp_(log_threshold - frontier.log_scale);
  double slack = 0;
  // Credits a promise to every symbol at once, if it is small enough.
  const auto lump = [&](double promise, double share) {
    if (promise > share * (kSlackShare * threshold - slack)) return false;
    slack += promise;
    return true;
  };
  const auto tally = [&](const ArcTable& table, const ArcTable::Gist& gist, int32_t state,
                         int32_t top_symbol, double weight, const double* bounds) {
    if (gist.is_complete() && lump(weight * gist.other, kLesserShare)) {
      return tally_.Add(top_symbol, weight * gist.top * bounds[gist.top_target]);
    }
    table.ForAllSymbols(state, [&](const Out& out) {
      tally_.Add(out.symbol, weight * out.weight * bounds[out.target]);
    });
  };

  for (const Entry& entry : frontier) {
    const Node& node = graph_.node(entry.node);
    if (lump(entry.weight * node.bounds[entry.state], kWholeShare)) continue;
    const double weight = std::max(entry.weight, kLeastWeight);
    for (const Edge* edge = graph_.begin(node); edge != graph_.end(node); ++edge) {
      if (lump(weight * edge->reach.any_symbol, kWholeShare)) break;
      tally(edge->step->arcs, edge->gists[entry.state], entry.state, edge->top_symbol,
            std::max(weight * edge->ratio, kLeastWeight), edge->child_bounds);
    }
    const ArcTable& insertions = node.subset->insertions;
    tally(insertions, insertions.gists()[entry.state], entry.state, insertions.limits().top_symbol,
          weight, node.bounds);
  }
  return tally_.Drain(threshold, slack, frontier.log_scale, prefix, extensions);
}

}  // namespace stringbp
