#include "edit/transducer/constraints.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <unordered_map>

#include "base/parallel.h"
#include "edit/transducer/outputs.h"

namespace stringbp::edit {
namespace {

constexpr size_t kMaxWidth = 2000;
constexpr double kEditWeight = 1e-4, kSameDistance = 1e-2;
constexpr int kInnerInsertions = 2, kOuterInsertions = 12;

// A state of the intersection, with the weight of the paths into it.
struct Pair {
  int state;
  State allowed;
  double forward;
};

// The least forward weight of the kMaxWidth heaviest.
double Threshold(const std::vector<Pair>& pairs) {
  if (pairs.size() <= kMaxWidth) return 0;
  std::vector<double> weights;
  for (const Pair& pair : pairs) weights.push_back(pair.forward);
  std::nth_element(weights.begin(), weights.begin() + kMaxWidth, weights.end(), std::greater());
  return weights[kMaxWidth];
}

// The paths that write an allowed string. It ends in an empty layer if there is none.
EditLattice Intersect(const EditLattice& lattice, const Vocabulary& vocabulary,
                      const Support& allowed) {
  std::vector<String> pieces;
  for (const String& piece : lattice.outputs) pieces.push_back(vocabulary.Decode(piece));
  EditLattice result;
  result.outputs = lattice.outputs;
  std::vector<Pair> pairs{{0, 0, 1}}, next;
  std::unordered_map<uint64_t, int> places;
  for (int layer = 0; layer < lattice.layers() && !pairs.empty(); ++layer) {
    CheckInterrupt();
    const double threshold = Threshold(pairs);
    double total = 0;
    for (const Pair& pair : pairs) total += pair.forward;
    size_t followed = 0;
    for (const auto [state, from, forward] : pairs) {
      const bool follows = forward > threshold || (forward == threshold && followed++ < kMaxWidth);
      for (int i = lattice.first_arc[state]; follows && i < lattice.first_arc[state + 1]; ++i) {
        const EditLattice::Arc& arc = lattice.arcs[i];
        const State to = arc.weight > 0 ? allowed.Next(from, pieces[arc.label]) : Support::kDead;
        if (to == Support::kDead || (layer + 1 == lattice.layers() && !allowed.IsFinal(to)))
          continue;
        const auto [place, is_new] = places.try_emplace(uint64_t(arc.to) << 32 | to, next.size());
        if (is_new) next.push_back({arc.to, to, 0});
        next[place->second].forward += forward / total * arc.weight;
        result.arcs.push_back({result.states() + place->second, arc.label, arc.weight});
      }
      result.first_arc.push_back(result.arcs.size());
    }
    result.first_state.push_back(result.states() + next.size());
    pairs = std::exchange(next, {});
    places.clear();
  }
  return result;
}

}  // namespace

StringList BestAllowedOutputs(const EditLattice& lattice, const Vocabulary& vocabulary,
                              const Support& allowed, size_t count, double beam) {
  EditLattice paths = Intersect(lattice, vocabulary, allowed);
  const double log_total = Normalize(paths);
  if (log_total == kLogZero) return {};
  StringList best = BestOutputs(paths, vocabulary, count, beam);
  for (double& log_weight : best.log_weights) log_weight += log_total;
  return best;
}

StringList NearestAllowed(StringView string, const Support& allowed, size_t count) {
  Vocabulary vocabulary;
  vocabulary.Learn(allowed.labels());
  const String symbols = vocabulary.Learn(string);
  // One state a layer. Output 0 is empty, and the others are the vocabulary's symbols.
  EditLattice edits;
  edits.outputs.emplace_back();
  for (Symbol symbol = kFirstSymbol; symbol < vocabulary.size(); ++symbol) {
    edits.outputs.emplace_back(1, symbol);
  }
  const auto add_layer = [&](int unedited) {
    for (int label = 0; label < int(edits.outputs.size()); ++label) {
      edits.arcs.push_back({edits.states(), label, label == unedited ? 1 : kEditWeight});
    }
    edits.first_arc.push_back(edits.arcs.size());
    edits.first_state.push_back(edits.states() + 1);
  };
  for (size_t gap = 0; gap <= symbols.size(); ++gap) {
    const bool is_outer = gap == 0 || gap == symbols.size();
    for (int i = 0; i < (is_outer ? kOuterInsertions : kInnerInsertions); ++i) add_layer(0);
    if (gap < symbols.size()) add_layer(symbols[gap] - kFirstSymbol + 1);
  }
  StringList nearest = BestAllowedOutputs(edits, vocabulary, allowed, count, kSameDistance);
  auto& weights = nearest.log_weights;
  const double log_total = std::accumulate(weights.begin(), weights.end(), kLogZero, LogAdd);
  for (double& log_weight : weights) log_weight -= log_total;
  return nearest;
}

}  // namespace stringbp::edit
