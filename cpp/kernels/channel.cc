#include "kernels/channel.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/parallel.h"
#include "base/pool.h"
#include "openfst/algorithms.h"
#include "sums/cycles.h"

namespace stringbp {
namespace {

constexpr size_t kLargestCycle = 512;
constexpr size_t kMaxCacheBytes = 512 << 20;
constexpr uint32_t kUsesForMatrix = 16;  // About as many as repay its making.
constexpr size_t kBytesPerRow = 128;     // With its share of the map that finds it.

double Checked(double weight) {
  if (weight < kLeastWeight || weight > 1 / kLeastWeight) throw NotFusable();
  return weight;
}

double Weight(double log_weight) {
  return log_weight == kLogZero ? 0 : Checked(std::exp(log_weight));
}

// Without arcs of weight zero, and without epsilon:epsilon arcs; null if those cannot be removed.
std::shared_ptr<const Machine> WithoutIdleArcs(const SharedMachine& machine) {
  const auto is_idle = [](const Arc& arc) {
    return (arc.input == kEpsilon && arc.output == kEpsilon) || arc.log_weight == kLogZero;
  };
  if (std::none_of(machine->arcs.begin(), machine->arcs.end(), is_idle)) return machine;
  std::optional<Machine> result = RemoveEpsilons(*machine);
  return result ? std::make_shared<Machine>(std::move(*result)) : nullptr;
}

// GroupBy, in one pass if the keys are already in order, as those of a sorted machine's arcs are.
template <class KeyOf>
Groups GroupOftenSorted(size_t count, size_t num_keys, KeyOf key_of) {
  Groups groups;
  groups.starts.reserve(num_keys + 1);
  for (size_t item = 0; item < count; ++item) {
    const size_t key = key_of(item);
    if (key + 1 == groups.starts.size()) continue;
    if (key + 1 < groups.starts.size()) return GroupBy(count, num_keys, key_of);
    groups.starts.resize(key + 1, item);
  }
  groups.starts.resize(num_keys + 1, count);
  groups.items.resize(count);
  std::iota(groups.items.begin(), groups.items.end(), 0);
  return groups;
}

}  // namespace

struct Channel::Cache {
  std::map<std::vector<State>, Subset> subsets;
  std::map<std::vector<State>, Subset*> subsets_by_seeds;  // The states that a step enters.
  Subset* start = nullptr;
  Pool<ArcTable::Out> outs;
  std::vector<ArcTable::Row> rows;
  IndexMap row_places;  // By the subset that a row leads to, and its first arc.
  size_t bytes = 0;
  uint32_t next_id = 0;
  std::vector<int32_t> place_of, scratch;  // One for each state.
};

// Adds to the cache. Whatever it throws, it leaves nothing half built there.
class Channel::Builder {
 public:
  Builder(const Channel& channel, Cache& cache)
      : channel_(channel), machine_(*channel.machine_), cache_(cache) {}

  Subset& StartSubset() { return SubsetFrom({machine_.start}); }

  Step& AddStep(Subset& source, int32_t symbol) {
    CheckInterrupt();
    const std::vector<Groups::Range> rows = Rows(source.states, symbol);
    for (const Groups::Range row : rows) __builtin_prefetch(row.first);
    for (const Groups::Range row : rows) {
      for (const uint32_t arc : row) __builtin_prefetch(&machine_.arcs[arc]);
    }
    std::vector<State> targets;
    for (const Groups::Range row : rows) AddTargets(row, targets);
    Step step{};
    if (!targets.empty()) {
      Subset*& target = cache_.subsets_by_seeds[targets];
      if (!target) target = &SubsetFrom(targets);
      step = {MakeTable(rows, target->states, target->id), target, std::nullopt, cache_.next_id++};
    }
    Spend(sizeof step + step.arcs.bytes() + targets.size() * sizeof(State));
    return source.steps.emplace(symbol, std::move(step)).first->second;
  }

  void AddMatrix(const Subset& source, Step& step) {
    const auto count = static_cast<int32_t>(source.states.size());
    step.matrix.emplace(count, step.arcs.Elements(0, count, Outputs::kSum, cache_.scratch));
    Spend(step.matrix->bytes());
  }

 private:
  Groups::Range Row(State state, int32_t symbol) const { return channel_.Row(state, symbol); }

  // The arcs of each state that read `symbol`.
  std::vector<Groups::Range> Rows(const std::vector<State>& states, int32_t symbol) const {
    std::vector<Groups::Range> rows;
    for (const State state : states) rows.push_back(Row(state, symbol));
    return rows;
  }

  // Appends the targets that `states` lacks. Nothing else may have used `place_of` since it was
  // empty.
  void AddTargets(Groups::Range row, std::vector<State>& states) {
    for (const uint32_t arc : row) {
      const State target = machine_.arcs[arc].target;
      const size_t place = cache_.place_of[target];
      if (place < states.size() && states[place] == target) continue;
      cache_.place_of[target] = states.size();
      states.push_back(target);
    }
  }

  void NotePlaces(const std::vector<State>& states) {
    for (size_t i = 0; i < states.size(); ++i) cache_.place_of[states[i]] = i;
  }

  Subset& SubsetFrom(std::vector<State> states) {
    NotePlaces(states);
    for (size_t i = 0; i < states.size(); ++i) AddTargets(Row(states[i], 0), states);
    std::sort(states.begin(), states.end(), [&](State a, State b) {
      return std::pair(channel_.stage_of_[a], a) < std::pair(channel_.stage_of_[b], b);
    });
    const auto known = cache_.subsets.find(states);
    if (known != cache_.subsets.end()) return known->second;
    return cache_.subsets.emplace(states, MakeSubset(states)).first->second;
  }

  // The rows lead to `targets`, the states of the subset with this id. Subsets overlap, so most
  // rows are in several tables.
  ArcTable MakeTable(const std::vector<Groups::Range>& rows, const std::vector<State>& targets,
                     uint32_t id) {
    NotePlaces(targets);
    std::vector<ArcTable::Row> table(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      if (rows[i].size() == 0) continue;
      const uint64_t key = uint64_t{id} << 32 | *rows[i].first;
      if (!cache_.row_places.Get(key)) {
        cache_.rows.push_back(MakeRow(rows[i]));
        cache_.row_places.Insert(key, cache_.rows.size() - 1);
      }
      table[i] = cache_.rows[*cache_.row_places.Get(key)];
    }
    return ArcTable(std::move(table));
  }

  ArcTable::Row MakeRow(Groups::Range row) {
    Spend(kBytesPerRow + row.size() * sizeof(ArcTable::Out));
    const Side output = Opposite(channel_.input_);
    ArcTable::Out* const outs = cache_.outs.Allocate(row.size());
    for (size_t i = 0; i < row.size(); ++i) {
      const Arc& arc = machine_.arcs[row.first[i]];
      outs[i] = {channel_.output_symbols_.Find(arc.*output), cache_.place_of[arc.target],
                 Weight(arc.log_weight)};
    }
    return {outs, row.size()};
  }

  Subset MakeSubset(const std::vector<State>& states) {
    Subset subset;
    subset.id = cache_.next_id++;
    subset.states = states;
    subset.insertions = MakeTable(Rows(states, 0), states, subset.id);
    for (const State state : states) subset.finals.push_back(Weight(machine_.log_finals[state]));
    const auto count = static_cast<int32_t>(states.size());
    for (int32_t first = 0, end = 0; first < count; first = end) {
      const int32_t stage = channel_.stage_of_[states[first]];
      while (end < count && channel_.stage_of_[states[end]] == stage) ++end;
      for (const Outputs outputs : {kSum, kBest}) AddStage(subset, outputs, first, end);
    }
    Spend(sizeof subset + subset.insertions.bytes() + 2 * count * sizeof(double));
    return subset;
  }

  void AddStage(Subset& subset, Outputs outputs, int32_t first, int32_t end) {
    auto exits = subset.insertions.Elements(first, end, outputs, cache_.scratch);
    const auto stays = [&](const Matrix::Element& element) { return element.column >= first; };
    const bool has_cycle = std::any_of(exits.begin(), exits.end(), stays);
    exits.erase(std::remove_if(exits.begin(), exits.end(), stays), exits.end());
    if (exits.empty() && !has_cycle) return;

    std::vector<Matrix::Element> star;
    for (int32_t place = first; has_cycle && place < end; ++place) {
      AddStarRow(subset, outputs, place, place - first, star);
    }
    Closure::Stage stage{first, end, {end - first, exits}, {end - first, star}};
    Spend(sizeof stage + stage.exits.bytes() + stage.star.bytes());
    subset.closures[outputs].stages.push_back(std::move(stage));
  }

  void AddStarRow(Subset& subset, Outputs outputs, int32_t place, int32_t row,
                  std::vector<Matrix::Element>& star) {
    const State state = subset.states[place];
    const auto found = channel_.cycles_.find(channel_.component_of_[state]);
    if (found == channel_.cycles_.end()) return star.push_back({row, place, 1});
    const Cycle& cycle = found->second;
    if (cycle.stars[outputs].empty()) throw NotFusable();
    if (cycle.diverges[outputs]) subset.closures[outputs].diverging.push_back(place);
    const Groups::Range members = channel_.members_[found->first];
    const double* sum = &cycle.stars[outputs][members.PlaceOf(state) * members.size()];
    for (const State member : members) {
      star.push_back({row, cache_.place_of[member], Checked(*sum++)});
    }
  }

  void Spend(size_t bytes) {
    cache_.bytes += bytes;
    if (cache_.bytes > kMaxCacheBytes) throw NotFusable();
  }

  const Channel& channel_;
  const Machine& machine_;
  Cache& cache_;
};

Channel::Channel(SharedMachine transducer, Side input)
    : transducer_(std::move(transducer)),
      machine_(WithoutIdleArcs(transducer_)),
      input_(input),
      input_symbols_(*transducer_, input),
      output_symbols_(*transducer_, Opposite(input)) {
  if (!machine_) return;
  const std::vector<Arc>& arcs = machine_->arcs;
  const size_t num_symbols = input_symbols_.size(), num_rows = machine_->num_states() * num_symbols;
  // A table of all rows spares a binary search. It is made unless it would outweigh the arcs.
  has_group_per_row_ = num_rows * sizeof(uint32_t) <= arcs.size() * sizeof(Arc);
  const auto row_of = [&](size_t arc) {
    return arcs[arc].source * num_symbols + input_symbols_.Find(arcs[arc].*input);
  };
  arcs_ = has_group_per_row_ ? GroupOftenSorted(arcs.size(), num_rows, row_of)
                             : ArcsBySource(*machine_, input_, input_symbols_);
  FindStages();
}

Groups::Range Channel::SearchRow(State state, int32_t symbol) const {
  const Groups::Range arcs = arcs_[state];
  const auto first_from = [&](int32_t least, const uint32_t* first) {
    return std::partition_point(first, arcs.end(), [&](uint32_t arc) {
      return input_symbols_.Find(machine_->arcs[arc].*input_) < least;
    });
  };
  const uint32_t* const first = first_from(symbol, arcs.begin());
  return {first, first_from(symbol + 1, first)};
}

// A state's stage is the most components that its arcs without input can lead it through.
void Channel::FindStages() {
  Machine insertions{{}, machine_->log_finals, machine_->start};
  for (State state = 0; state < machine_->num_states(); ++state) {
    for (const uint32_t arc : Row(state, 0)) insertions.arcs.push_back(machine_->arcs[arc]);
  }
  inserts_ = !insertions.arcs.empty();
  const Groups by_source = ArcsBySource(insertions);
  component_of_ = Components(insertions);
  members_ = Members(component_of_);
  stage_of_.resize(machine_->num_states());
  for (int32_t component = members_.size(); component-- > 0;) {
    int32_t stage = 0;
    bool has_cycle = false;
    for (const State state : members_[component]) {
      for (const uint32_t arc : by_source[state]) {
        const State target = insertions.arcs[arc].target;
        has_cycle |= component_of_[target] == component;
        if (component_of_[target] != component) stage = std::max(stage, stage_of_[target] + 1);
      }
    }
    for (const State state : members_[component]) stage_of_[state] = stage;
    if (has_cycle) cycles_.emplace(component, MakeCycle(component, insertions, by_source));
  }
}

Channel::Cycle Channel::MakeCycle(int32_t component, const Machine& insertions,
                                  const Groups& by_source) const {
  const Groups::Range members = members_[component];
  const size_t n = members.size();
  if (n > kLargestCycle) return {};
  std::map<std::pair<size_t, Symbol>, double> by_symbol;
  std::vector<double> sums(n * n), best(n * n);
  for (const State state : members) {
    by_symbol.clear();
    for (const uint32_t place : by_source[state]) {
      const Arc& arc = insertions.arcs[place];
      if (component_of_[arc.target] != component) continue;
      const size_t cell = members.PlaceOf(state) * n + members.PlaceOf(arc.target);
      const double weight = std::exp(arc.log_weight);
      sums[cell] += weight;
      best[cell] = std::max(best[cell], by_symbol[{cell, arc.*Opposite(input_)}] += weight);
    }
  }
  Cycle cycle{{sums, best}};
  for (const Outputs outputs : {kSum, kBest}) {
    cycle.diverges[outputs] = !Star(cycle.stars[outputs], n);
    // Any positive stand-in still tells which states lie on a path.
    if (cycle.diverges[outputs]) cycle.stars[outputs].assign(n * n, 1);
  }
  return cycle;
}

Channel::Route Channel::Follow(const Trie& trie, Outputs outputs) const {
  if (!machine_) throw NotFusable();
  const std::lock_guard lock(mutex_);
  if (!cache_ || cache_->bytes > kMaxCacheBytes / 2) {
    cache_ = std::make_shared<Cache>();
    cache_->place_of = cache_->scratch = std::vector<int32_t>(machine_->num_states());
  }
  Builder builder(*this, *cache_);
  if (!cache_->start) cache_->start = &builder.StartSubset();
  const std::vector<State>& starts = cache_->start->states;
  Route route{cache_,
              cache_->start,
              static_cast<int32_t>(std::find(starts.begin(), starts.end(), machine_->start) -
                                   starts.begin()),
              std::vector<const Step*>(trie.size()),
              {}};
  // Only this route's uses count, so that no digit of a result depends on the cache.
  IndexMap places;
  std::vector<uint32_t> uses;

  for (size_t node = 0; node < trie.size(); ++node) {
    if (node > 0 && !route.steps[node]) continue;
    Subset& subset = node == 0 ? *cache_->start : *route.steps[node]->target;
    for (int32_t child = trie[node].first_child; child < trie[node].end_child; ++child) {
      const int32_t symbol = input_symbols_.Find(trie[child].symbol);
      if (symbol == SymbolIndex::kUnknown) continue;
      const auto known = subset.steps.find(symbol);
      Step& step = known != subset.steps.end() ? known->second : builder.AddStep(subset, symbol);
      if (!step.target) continue;
      route.steps[child] = &step;
      if (outputs != Outputs::kSum) continue;
      const uint32_t place = places.Insert(step.id, uses.size());
      if (place == uses.size()) uses.push_back(0);
      if (++uses[place] != kUsesForMatrix) continue;
      if (!step.matrix) builder.AddMatrix(subset, step);
      route.frequent.Insert(step.id, 0);
    }
  }
  return route;
}

}  // namespace stringbp
