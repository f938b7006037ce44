#include "kernels/input_graph.h"

#include <algorithm>
#include <cmath>

#include "base/append.h"
#include "base/errors.h"
#include "base/index_map.h"
#include "base/parallel.h"
#include "base/simd.h"

namespace stringbp {
namespace {

constexpr size_t kMaxCells = size_t{1} << 28;

// Adds `bonuses` to `values`, and zeroes them.
STRINGBP_VECTORIZED void MoveInto(double* values, double* bonuses, size_t count) {
#pragma omp simd
  for (size_t i = 0; i < count; ++i) values[i] += std::exchange(bonuses[i], 0);
}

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

}  // namespace

class InputGraph::Builder {
 public:
  Builder(InputGraph& graph, const Channel& channel, Outputs outputs)
      : graph_(graph), outputs_(outputs), edges_by_top_(channel.output_symbols().size()) {}

  Scaled Build(const Trie& trie, const StringList& inputs) {
    steps_ = graph_.route_.steps.data();
    splits_.resize(trie.size());
    for (int32_t place = trie.size(); place-- > 0;) {
      if (place % 64 == 63) CheckInterrupt();
      if (place > 0 && !steps_[place]) continue;
      const TrieNode& node = trie[place];
      const Subset& subset = place > 0 ? *steps_[place]->target : *graph_.route_.start;
      double log_input = node.string < 0 ? kLogZero : inputs.log_weights[node.string];
      if (place > 0) splits_[place].tail = TakeHeaviest(node, subset, log_input);
      splits_[place].rest = TakeRest(node, subset, log_input);
    }
    return splits_[0].rest;
  }

  // Makes each string a tail of its own, and returns the log of its bound at the start state.
  std::vector<double> BuildTails(const Trie& trie, size_t num_strings) {
    const Channel::Route& route = graph_.route_;
    const auto subset_at = [&](int32_t place) -> const Subset& {
      return place > 0 ? *route.steps[place]->target : *route.start;
    };
    std::vector<int32_t> parents(trie.size());
    std::vector<double> log_bounds(num_strings, kLogZero);
    for (int32_t end = 0; end < static_cast<int32_t>(trie.size()); ++end) {
      if (end % 64 == 63) CheckInterrupt();
      std::fill(parents.begin() + trie[end].first_child, parents.begin() + trie[end].end_child,
                end);
      if (trie[end].string < 0 || (end > 0 && !route.steps[end])) continue;
      branches_.clear();
      Scaled tail = FindOrAdd(subset_at(end), 0);
      for (int32_t place = end; place > 0 && tail.node >= 0; place = parents[place]) {
        branches_.assign(1, {route.steps[place], tail});
        tail = FindOrAdd(subset_at(parents[place]), kLogZero);
      }
      if (tail.node < 0) continue;
      log_bounds[trie[end].string] =
          tail.log_scale + std::log(graph_.node(tail.node).bounds[route.start_state]);
    }
    return log_bounds;
  }

 private:
  // What is below a node of the trie: its heaviest string, and the others.
  struct Split {
    Scaled tail, rest;
  };
  struct Parent {
    const Step* step;
    uint32_t place;
  };
  struct Branch {
    const Step* step;
    Scaled child;
    size_t place = 0;  // Breaks ties.
  };

  // Makes a tail of the node's own input or of a child's tail, and removes that from its place.
  Scaled TakeHeaviest(const TrieNode& node, const Subset& subset, double& log_input) {
    int32_t heaviest = -1;
    for (int32_t child = node.first_child; child < node.end_child; ++child) {
      const double log_best = heaviest < 0 ? log_input : splits_[heaviest].tail.log_scale;
      if (splits_[child].tail.log_scale > log_best) heaviest = child;
    }
    branches_.clear();
    if (heaviest < 0) return FindOrAdd(subset, std::exchange(log_input, kLogZero));
    Append(branches_, {steps_[heaviest], std::exchange(splits_[heaviest].tail, {})});
    return FindOrAdd(subset, kLogZero);
  }

  Scaled TakeRest(const TrieNode& node, const Subset& subset, double log_input) {
    branches_.clear();
    for (int32_t child = node.first_child; child < node.end_child; ++child) {
      for (const Scaled& part : {splits_[child].tail, splits_[child].rest}) {
        if (part.node >= 0) Append(branches_, {steps_[child], part});
      }
    }
    return FindOrAdd(subset, log_input);
  }

  // A node with one way on is the same as any other with that way, up to its scale.
  Scaled FindOrAdd(const Subset& subset, double log_input) {
    const size_t ways = branches_.size() + (log_input != kLogZero);
    if (ways == 0) return {};
    if (log_input == kInfinity) throw NotFusable();
    if (ways > 1) return Add(subset, log_input);
    const bool ends = branches_.empty();
    const double log_weight = ends ? log_input : std::exchange(branches_[0].child.log_scale, 0);
    const size_t place =
        ends ? tail_places_.Insert(subset.id, tails_.size()) : TailPlace(branches_[0]);
    if (place == tails_.size()) Append(tails_, Add(subset, ends ? 0 : kLogZero));
    return {tails_[place].node, tails_[place].log_scale + log_weight};
  }

  // Where in `tails_` the node with only this branch is, or will be. Most nodes get one such parent
  // at most, which spares the map.
  uint32_t TailPlace(const Branch& branch) {
    const auto next = static_cast<uint32_t>(tails_.size());
    Parent& first = first_parents_[branch.child.node];
    if (!first.step) first = {branch.step, next};
    if (first.step == branch.step) return first.place;
    return tail_places_.Insert((branch.child.node + uint64_t{1}) << 32 | branch.step->id, next);
  }

  Scaled Add(const Subset& subset, double log_input) {
    if (branches_.size() > 1) {
      for (size_t i = 0; i < branches_.size(); ++i) branches_[i].place = i;
      std::sort(branches_.begin(), branches_.end(), [](const Branch& a, const Branch& b) {
        return std::pair(b.child.log_scale, a.place) < std::pair(a.child.log_scale, b.place);
      });
    }
    const double log_unit =
        std::max(log_input, branches_.empty() ? kLogZero : branches_[0].child.log_scale);
    const auto in_units = [&](double log_weight) {
      return log_weight == log_unit ? 1 : std::exp(log_weight - log_unit);
    };
    std::vector<Edge>& edges = graph_.edges_;
    const uint32_t first_edge = edges.size();
    for (const auto& [step, child, place] : branches_) {
      Append(edges, {step,
                     step->arcs.gists(),
                     step->arcs.rows(),
                     graph_.nodes_[child.node].bounds,
                     child.node,
                     step->arcs.limits().top_symbol,
                     kNoEdge,
                     in_units(child.log_scale),
                     {},
                     0});
    }
    const size_t count = subset.states.size();
    double* const bounds = Allocate(count);
    Node node{&subset, bounds, first_edge, static_cast<uint32_t>(edges.size()), kLogZero};
    const int32_t num_rounds = AssignRounds(node);
    FollowEdges(node, log_input == kLogZero ? 0 : RoundedUp(in_units(log_input)), num_rounds,
                bounds);
    FollowInsertions(subset, bounds);

    const double peak = Largest(bounds, count);
    if (peak == 0) return {};
    if (!(peak >= kLeastWeight && peak <= 1 / kLeastWeight)) throw NotFusable();
    graph_.is_rounded_up_ |= ScaleAndRoundUp(bounds, count, 1 / peak);
    if (outputs_ == Outputs::kBest) {
      FinishEdges(node, 1 / peak, num_rounds);
      IndexEdges(node);
    }
    const double log_scale = peak == 1 ? log_unit : log_unit + std::log(peak);
    node.log_final = log_input - log_scale;
    Append(graph_.nodes_, node);
    first_parents_.emplace_back();
    return {static_cast<int32_t>(graph_.nodes_.size() - 1), log_scale};
  }

  // Edges that favour one symbol go in different rounds, so only one in a round earns its bonus.
  int32_t AssignRounds(const Node& node) {
    rounds_.clear();
    int32_t num_rounds = 1;
    for (const Edge* edge = graph_.begin(node); edge != graph_.end(node); ++edge) {
      rounds_.push_back(edge->top_symbol == 0 ? 0 : edges_by_top_[edge->top_symbol]++);
      num_rounds = std::max(num_rounds, rounds_.back() + 1);
    }
    for (const Edge* edge = graph_.begin(node); edge != graph_.end(node); ++edge) {
      edges_by_top_[edge->top_symbol] = 0;
    }
    return num_rounds;
  }

  void FollowEdges(const Node& node, double input, int32_t num_rounds, double* bounds) {
    const size_t count = node.subset->states.size();
    double* const bonuses = scratch_.data();  // Ending here is one more way to earn one.
    std::fill_n(bounds, count, 0);
    for (size_t i = 0; input > 0 && i < count; ++i) bonuses[i] = input * node.subset->finals[i];
    for (int32_t round = 0; round < num_rounds; ++round) {
      for (size_t i = 0; i < rounds_.size(); ++i) {
        if (rounds_[i] != round) continue;
        const Edge& edge = graph_.begin(node)[i];
        const double ratio = RoundedUp(edge.ratio);
        if (outputs_ == Outputs::kBest) {
          edge.step->arcs.AddBounds(edge.child_bounds, ratio, bounds, bonuses);
        } else if (graph_.route_.frequent.Get(edge.step->id)) {
          edge.step->matrix->AddProduct(edge.child_bounds, ratio, bounds);
        } else {
          edge.step->arcs.AddProduct(edge.child_bounds, ratio, bounds);
        }
      }
      MoveInto(bounds, bonuses, count);
    }
  }

  void FollowInsertions(const Subset& subset, double* bounds) {
    const Closure& closure = subset.closures[outputs_];
    for (const Closure::Stage& stage : closure.stages) {
      double* const own = bounds + stage.first;
      const int32_t count = stage.end - stage.first;
      stage.exits.AddProduct(bounds, 1, own);
      if (!stage.star.empty()) {
        stage.star.AddProduct(bounds, 1, scratch_.data());
        std::fill_n(own, count, 0);
        MoveInto(own, scratch_.data(), count);
      }
      // A long chain of insertions could underflow before the node is scaled.
      if (closure.stages.size() > 2) graph_.is_rounded_up_ |= ScaleAndRoundUp(own, count, 1);
    }
    for (const int32_t state : subset.closures[kSum].diverging)
      graph_.has_infinite_mass_ |= bounds[state] > 0;
    for (const int32_t state : closure.diverging) graph_.is_unbounded_ |= bounds[state] > 0;
  }

  void FinishEdges(const Node& node, double factor, int32_t num_rounds) {
    Reach later;
    double others = 0, tops = 0, top = 0, silent = 0;
    for (uint32_t place = node.end_edge; place-- > node.first_edge;) {
      Edge& edge = graph_.edges_[place];
      const ArcTable::Limits& limits = edge.step->arcs.limits();
      edge.ratio *= factor;
      const double ratio = std::max(edge.ratio, kLeastWeight);
      top = std::max(top, ratio * limits.top);
      later.other = std::max(later.other, ratio * limits.other);
      edge.later_silent = silent;
      silent = std::max(silent, ratio * limits.silent);
      others += ratio * limits.other;
      tops += ratio * limits.top;
      later.any_symbol = others + std::min(tops, num_rounds * top);
      edge.reach = later;
    }
  }

  void IndexEdges(Node& node) {
    const size_t count = node.end_edge - node.first_edge;
    std::vector<uint32_t>& buckets = graph_.buckets_;
    node.first_bucket = buckets.size();
    while (node.bucket_mask + 2 < count) node.bucket_mask = 2 * node.bucket_mask + 1;
    if (count > 1) buckets.resize(buckets.size() + node.bucket_mask + 1, kNoEdge);
    for (uint32_t place = node.end_edge; place-- > node.first_edge + 1;) {
      Edge& edge = graph_.edges_[place];
      uint32_t& bucket = buckets[node.first_bucket + (edge.top_symbol & node.bucket_mask)];
      edge.next_in_bucket = std::exchange(bucket, place);
    }
    node.lesser = node.subset->insertions.limits().top;
    node.lesser = std::max(node.lesser, node.subset->insertions.limits().other);
    if (count == 0) return;
    const Edge* const first = graph_.begin(node);
    node.top_symbol = first->top_symbol;
    node.lesser += std::max(first->ratio, kLeastWeight) * first->step->arcs.limits().other;
    if (count > 1) node.later = first[1].reach.any_symbol;
    node.lesser += node.later;
  }

  double RoundedUp(double share) {
    graph_.is_rounded_up_ |= share < kLeastWeight;
    return std::max(share, kLeastWeight);
  }

  double* Allocate(size_t count) {
    if (count > scratch_.size()) scratch_.resize(count);
    num_cells_ += count;
    if (num_cells_ > kMaxCells) throw BudgetError("a message has more than 2^28 lattice cells");
    return graph_.bounds_.Allocate(count);
  }

  InputGraph& graph_;
  Outputs outputs_;
  const Step* const* steps_ = nullptr;  // Into each node of the trie.
  std::vector<Split> splits_;
  std::vector<Branch> branches_;       // Of the node being built.
  std::vector<Parent> first_parents_;  // Of each node.
  IndexMap tail_places_;
  std::vector<Scaled> tails_;
  std::vector<int32_t> rounds_, edges_by_top_;
  std::vector<double> scratch_;  // Zero between uses.
  size_t num_cells_ = 0;
};

InputGraph::InputGraph(const Channel& channel, const StringList& inputs, Outputs outputs) {
  const Trie trie = BuildTrie(inputs.strings);
  route_ = channel.Follow(trie, outputs);
  nodes_.reserve(trie.size());
  edges_.reserve(trie.size());
  root_ = Builder(*this, channel, outputs).Build(trie, inputs);
}

std::vector<double> InputGraph::LogTotalOfEach(const Channel& channel, const StringList& inputs) {
  const Trie trie = BuildTrie(inputs.strings);
  InputGraph graph;
  graph.route_ = channel.Follow(trie, Outputs::kSum);
  std::vector<double> log_totals =
      Builder(graph, channel, Outputs::kSum).BuildTails(trie, inputs.size());
  if (graph.is_rounded_up_ || graph.is_unbounded_) throw NotFusable();
  return log_totals;
}

double InputGraph::LogBound() const {
  if (empty()) return kLogZero;
  return is_unbounded_ ? kInfinity : log_scale() + std::log(node(root()).bounds[start_state()]);
}

double InputGraph::LogTotal() const {
  if (is_rounded_up_ && !is_unbounded_) throw NotFusable();
  return LogBound();
}

}  // namespace stringbp
