#include "kernels/fused_lattice.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/simd.h"

namespace stringbp {
namespace {

constexpr size_t kMaxCells = size_t{1} << 28;
constexpr double kLeastPromise = 1e-280;
constexpr double kRescaleBelow = 1e-20;
// The share of the threshold that Extend may leave unassigned to symbols.
constexpr double kSlackShare = 0.25;

STRINGBP_VECTORIZED double Largest(const double* values, size_t count) {
  double largest = 0;
#pragma omp simd reduction(max : largest)
  for (size_t i = 0; i < count; ++i) largest = values[i] > largest ? values[i] : largest;
  return largest;
}

// Raises positive results to kLeastWeight, and returns whether any was below it.
STRINGBP_VECTORIZED bool ScaleAndRoundUp(double* values, size_t count, double factor) {
  int64_t raised = 0;
#pragma omp simd reduction(| : raised)
  for (size_t i = 0; i < count; ++i) {
    const double value = values[i] * factor;
    const bool is_low = (values[i] > 0) & (value < kLeastWeight);
    raised |= is_low;
    values[i] = is_low ? kLeastWeight : value;
  }
  return raised;
}

// Calls visit(target, weight) for the arcs of a state that have this output symbol.
template <class Visit>
void ForArcs(const ArcTable& table, int32_t state, int32_t symbol, Visit visit) {
  const ArcTable::Row& row = table.rows[state];
  const ArcTable::Out* const outs = table.outs.data();
  if (row.first_symbol != 0) {
    const uint32_t offset = symbol - row.first_symbol;
    if (offset < row.end - row.first) visit(outs[row.first + offset]);
    return;
  }
  const auto is_before = [&](const ArcTable::Out& out) { return out.symbol < symbol; };
  for (auto* out = std::partition_point(outs + row.first, outs + row.end, is_before);
       out != outs + row.end && out->symbol == symbol; ++out) {
    visit(*out);
  }
}

}  // namespace

FusedLattice::FusedLattice(const Channel& channel, const StringList& inputs)
    : channel_(channel), tally_(channel.output_symbols().size()) {
  const Trie trie = BuildTrie(inputs.strings);
  route_ = channel.Follow(trie);
  AllocateBounds(trie);
  std::vector<double> log_scales(trie.size(), kLogZero);
  for (int32_t place = trie.size(); place-- > 0;) {
    if (place % 64 == 63) CheckInterrupt();
    if (!nodes_[place].subset) continue;
    const int32_t string = trie[place].string;
    log_scales[place] =
        ComputeBounds(place, string < 0 ? kLogZero : inputs.log_weights[string], log_scales);
  }
  log_scale_ = log_scales[0];
}

void FusedLattice::AllocateBounds(const Trie& trie) {
  nodes_.resize(trie.size());
  size_t cells = 0, widest = 0;
  for (size_t place = 0; place < trie.size(); ++place) {
    const Step* const step = route_.steps[place];
    if (place > 0 && !step) continue;
    Node& node = nodes_[place];
    node.subset = step ? step->target : route_.start;
    node.first_child = trie[place].first_child;
    node.end_child = trie[place].end_child;
    cells += node.subset->states.size();
    widest = std::max(widest, node.subset->states.size());
  }
  if (cells > kMaxCells) throw BudgetError("a message has more than 2^28 lattice cells");
  bounds_.reset(new double[cells]);
  double* next = bounds_.get();
  for (Node& node : nodes_) {
    if (node.subset) node.bounds = std::exchange(next, next + node.subset->states.size());
  }
  sums_.resize(widest);
}

// bounds = insertions* (input weight . finals + sum over children of step matrix . their bounds).
// Returns the log of the node's scale.
double FusedLattice::ComputeBounds(int32_t place, double log_input,
                                   const std::vector<double>& log_scales) {
  Node& node = nodes_[place];
  const Subset& subset = *node.subset;
  const size_t count = subset.states.size();
  double log_unit = log_input;
  for (int32_t child = node.first_child; child < node.end_child; ++child) {
    log_unit = std::max(log_unit, log_scales[child]);
  }
  if (log_unit == kLogZero) return kLogZero;
  if (log_unit == kInfinity) throw NotFusable();
  const auto in_units = [&](double log_weight) {
    return log_weight == log_unit ? 1 : std::exp(log_weight - log_unit);
  };
  const auto rounded_up = [&](double share) {
    is_rounded_up_ |= share < kLeastWeight;
    return std::max(share, kLeastWeight);
  };

  const double input = log_input == kLogZero ? 0 : rounded_up(in_units(log_input));
  for (size_t i = 0; i < count; ++i) node.bounds[i] = input * subset.finals[i];
  for (int32_t child = node.first_child; child < node.end_child; ++child) {
    if (log_scales[child] == kLogZero) continue;
    const Step& step = *route_.steps[child];
    nodes_[child].arcs = &step.arcs;
    nodes_[child].ratio = in_units(log_scales[child]);
    step.matrix.AddProduct(nodes_[child].bounds, rounded_up(nodes_[child].ratio), node.bounds);
  }
  FollowInsertions(subset, node.bounds);

  const double peak = Largest(node.bounds, count);
  if (peak == 0) return kLogZero;
  if (!(peak >= kLeastWeight && peak <= 1 / kLeastWeight)) throw NotFusable();
  is_rounded_up_ |= ScaleAndRoundUp(node.bounds, count, 1 / peak);
  for (int32_t child = node.first_child; child < node.end_child; ++child) {
    nodes_[child].ratio /= peak;
  }
  const double log_scale = log_unit + std::log(peak);
  node.log_final = log_input - log_scale;
  return log_scale;
}

void FusedLattice::FollowInsertions(const Subset& subset, double* bounds) {
  for (const Subset::Stage& stage : subset.stages) {
    const int32_t count = stage.end - stage.first;
    stage.exits.AddProduct(bounds, 1, bounds + stage.first);
    if (!stage.star.empty()) {
      stage.star.AddProduct(bounds, 1, sums_.data());
      std::copy_n(sums_.data(), count, bounds + stage.first);
      std::fill_n(sums_.data(), count, 0);
    }
    // A long chain of insertions could underflow before the node is scaled.
    if (subset.stages.size() > 2) is_rounded_up_ |= ScaleAndRoundUp(bounds + stage.first, count, 1);
  }
  for (const int32_t state : subset.diverging) has_infinite_mass_ |= bounds[state] > 0;
  for (const int32_t state : subset.unbounded) is_unbounded_ |= bounds[state] > 0;
}

double FusedLattice::LogBound() const {
  if (log_scale_ == kLogZero) return kLogZero;
  return is_unbounded_ ? kInfinity : log_scale_ + std::log(nodes_[0].bounds[route_.start_state]);
}

double FusedLattice::LogTotal() const {
  if (is_rounded_up_ && !is_unbounded_) throw NotFusable();
  return LogBound();
}

// Builds one frontier. It settles the trie's nodes in order, and since a later node has later
// children, the entries that arrive at them queue up in order too.
class FusedLattice::Spreader {
 public:
  Spreader(FusedLattice& lattice, double log_scale, Cut cut, Arena& arena)
      : lattice_(lattice),
        nodes_(lattice.nodes_.data()),
        arena_(arena),
        first_(arena.size()),
        log_scale_(log_scale),
        ratio_(cut.ratio),
        floor_(std::exp(cut.log_floor - log_scale)),
        must_keep_all_(floor_ < kLeastPromise && cut.ratio == 0) {
    floor_ = std::max(floor_, kLeastPromise);
    lattice_.arrivals_.clear();
  }

  void Arrive(int32_t node, int32_t state, double weight) {
    if (IsWorthKeeping(weight, nodes_[node].bounds[state])) {
      lattice_.arrivals_.push_back({node, state, weight});
    }
  }

  // Emits `symbol` from the old entries, and follows deletions from all that this reaches.
  Frontier Run(const Entry* old, const Entry* old_end, int32_t symbol, bool was_pruned) {
    const std::vector<Entry>& arrivals = lattice_.arrivals_;
    for (size_t next = 0; old != old_end || next < arrivals.size();) {
      const int32_t node = std::min(old != old_end ? old->node : INT32_MAX,
                                    next < arrivals.size() ? arrivals[next].node : INT32_MAX);
      const Entry* const old_here = old;
      for (; old != old_end && old->node == node; ++old) Insert(*old, symbol);
      for (; next < arrivals.size() && arrivals[next].node == node; ++next) {
        Gather(arrivals[next].state, arrivals[next].weight);
      }
      const size_t new_here = arena_.size();
      for (const int32_t state : lattice_.touched_) {
        arena_.push_back({node, state, std::exchange(lattice_.sums_[state], 0)});
      }
      lattice_.touched_.clear();
      Descend(nodes_[node], old_here, old, symbol, new_here);
    }
    return Finish(was_pruned);
  }

 private:
  bool IsWorthKeeping(double weight, double bound) {
    const double promise = weight * bound;
    if (!(promise >= floor_)) {
      pruned_ |= bound > 0;
      return false;
    }
    if (promise > peak_) {
      peak_ = promise;
      floor_ = std::max(floor_, ratio_ * peak_);
    }
    return true;
  }

  // Whether an arc no heavier than `limit` might be worth following.
  bool MightKeep(double weight, double limit) {
    if (weight * limit >= floor_) return true;
    pruned_ |= limit > 0;
    return false;
  }

  void Gather(int32_t state, double weight) {
    if (lattice_.sums_[state] == 0) lattice_.touched_.push_back(state);
    lattice_.sums_[state] += weight;
  }

  void Insert(const Entry& entry, int32_t symbol) {
    const Node& node = nodes_[entry.node];
    const ArcTable& table = node.subset->insertions;
    if (!MightKeep(entry.weight, table.limits.For(symbol))) return;
    ForArcs(table, entry.state, symbol, [&](const ArcTable::Out& out) {
      const double weight = entry.weight * out.weight;
      if (IsWorthKeeping(weight, node.bounds[out.target])) Gather(out.target, weight);
    });
  }

  // Reads one more input symbol: the old entries emit `symbol` for it, the new ones nothing.
  void Descend(const Node& node, const Entry* old, const Entry* old_end, int32_t symbol,
               size_t first_new) {
    for (int32_t child = node.first_child; child < node.end_child; ++child) {
      const ArcTable* const table = nodes_[child].arcs;
      if (!table) continue;
      const double ratio = nodes_[child].ratio;
      for (const Entry* entry = old; entry != old_end; ++entry) {
        const double weight = entry->weight * ratio;
        if (!MightKeep(weight, table->limits.For(symbol))) continue;
        ForArcs(*table, entry->state, symbol,
                [&](const ArcTable::Out& out) { Arrive(child, out.target, weight * out.weight); });
      }
      for (size_t i = first_new; i < arena_.size(); ++i) {
        const double weight = arena_[i].weight * ratio;
        if (!MightKeep(weight, table->limits.silent)) continue;
        const ArcTable::Row& row = table->rows[arena_[i].state];
        for (uint32_t arc = row.first_silent; arc < row.first; ++arc) {
          Arrive(child, table->outs[arc].target, weight * table->outs[arc].weight);
        }
      }
    }
  }

  Frontier Finish(bool was_pruned) {
    if ((pruned_ && must_keep_all_) || peak_ > 1 / kLeastWeight) throw NotFusable();
    if (ratio_ > 0) {  // The floor has risen since the first entries were kept.
      const auto is_light = [&](const Entry& entry) {
        return !IsWorthKeeping(entry.weight, nodes_[entry.node].bounds[entry.state]);
      };
      arena_.erase(std::remove_if(arena_.begin() + first_, arena_.end(), is_light), arena_.end());
    }
    if (peak_ > 0 && (peak_ < kRescaleBelow || peak_ > 1 / kRescaleBelow)) {
      for (size_t i = first_; i < arena_.size(); ++i) arena_[i].weight /= peak_;
      log_scale_ += std::log(peak_);
    }
    return {&arena_, first_, arena_.size(), log_scale_, was_pruned || pruned_};
  }

  FusedLattice& lattice_;
  const Node* nodes_;
  Arena& arena_;
  size_t first_;
  double log_scale_, ratio_, floor_, peak_ = 0;
  bool must_keep_all_;  // The floor is only there to prevent underflow.
  bool pruned_ = false;
};

Frontier FusedLattice::Start(Cut cut, Arena& arena) {
  if (log_scale_ == kLogZero) return {&arena, 0, 0, 0, false};
  Spreader spreader(*this, log_scale_, cut, arena);
  spreader.Arrive(0, route_.start_state, 1);
  return spreader.Run(nullptr, nullptr, 0, false);
}

Frontier FusedLattice::Advance(const Frontier& from, int32_t symbol, Cut cut, Arena& arena) {
  if (from.empty()) return from;
  return Spreader(*this, from.log_scale, cut, arena)
      .Run(from.begin(), from.end(), symbol, from.pruned);
}

double FusedLattice::LogFinal(const Frontier& frontier) const {
  double sum = kLogZero;
  for (const Entry& entry : frontier) {
    const Node& node = nodes_[entry.node];
    if (node.log_final == kLogZero || node.subset->finals[entry.state] == 0) continue;
    sum = LogAdd(
        sum, std::log(entry.weight) + std::log(node.subset->finals[entry.state]) + node.log_final);
  }
  return sum + frontier.log_scale;
}

double FusedLattice::Extend(const Frontier& frontier, int32_t prefix, double log_threshold,
                            std::vector<Extension>& extensions) {
  const double threshold = std::exp(log_threshold - frontier.log_scale);
  double slack = 0;
  const auto fits_in_slack = [&](double promise) {
    if (slack + promise > kSlackShare * threshold) return false;
    slack += promise;
    return true;
  };
  const auto tally = [&](const ArcTable& table, int32_t state, double weight,
                         const double* bounds) {
    weight = std::max(weight, kLeastWeight);
    const auto add = [&](const ArcTable::Out& out) {
      tally_.Add(out.symbol, weight * out.weight * bounds[out.target]);
    };
    if (weight * table.limits.top < threshold / 64 && fits_in_slack(weight * table.limits.top))
      return;
    if (fits_in_slack(weight * table.limits.other)) {
      ForArcs(table, state, table.limits.top_symbol, add);
    } else {
      const ArcTable::Row& row = table.rows[state];
      std::for_each(table.outs.data() + row.first, table.outs.data() + row.end, add);
    }
  };

  for (const Entry& entry : frontier) {
    const Node& node = nodes_[entry.node];
    tally(node.subset->insertions, entry.state, entry.weight, node.bounds);
    for (int32_t place = node.first_child; place < node.end_child; ++place) {
      const Node& child = nodes_[place];
      if (child.arcs) tally(*child.arcs, entry.state, entry.weight * child.ratio, child.bounds);
    }
  }
  return tally_.Drain(threshold, slack, frontier.log_scale, prefix, extensions);
}

}  // namespace stringbp
