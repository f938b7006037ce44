// Walks the trie of the candidates twice. A rough pass gives each a lower bound on its weight,
// which tells the second pass what is negligible for it.
#include <algorithm>
#include <cmath>
#include <deque>

#include "base/parallel.h"
#include "kernels/search.h"
#include "lists/trie.h"

namespace stringbp {
namespace {

// The floor of a node that need not be visited.
constexpr double kSkip = kInfinity;

struct Scores {
  std::vector<double> log_weights;
  std::vector<bool> is_exact;
};

// Scores the candidates depth first. `log_floors` has one for each node of the trie.
void Walk(Lattice& lattice, const Trie& trie, const std::vector<double>& log_floors, double ratio,
          Scores& scores) {
  struct Visit {
    Frontier frontier;
    int32_t next_child, end_child;
  };
  std::vector<Visit> path;
  std::deque<Arena> arenas(1);  // One for each depth.
  const auto enter = [&](const TrieNode& node, const Frontier& frontier) {
    if (node.string >= 0 && !scores.is_exact[node.string]) {
      scores.log_weights[node.string] = lattice.LogFinal(frontier);
      scores.is_exact[node.string] = !frontier.pruned;
    }
    path.push_back({frontier, node.first_child, node.end_child});
  };

  if (log_floors[0] != kSkip) enter(trie[0], lattice.Start({log_floors[0], ratio}, arenas[0]));
  while (!path.empty()) {
    Visit& visit = path.back();
    if (visit.next_child == visit.end_child) {
      path.pop_back();
      continue;
    }
    const int32_t child = visit.next_child++;
    if (log_floors[child] == kSkip) continue;
    if (child % 16 == 0) CheckInterrupt();
    if (arenas.size() == path.size()) arenas.emplace_back();
    Arena& arena = arenas[path.size()];
    arena.clear();
    const int32_t symbol = lattice.symbols().Find(trie[child].symbol);
    enter(trie[child],
          symbol == SymbolIndex::kUnknown
              ? Frontier{&arena, 0, 0, 0, false}
              : lattice.Advance(visit.frontier, symbol, {log_floors[child], ratio}, arena));
  }
}

// For each prefix, the floor that serves the lightest inexact candidate below it.
std::vector<double> Floors(const Trie& trie, const Scores& rough, double tolerance) {
  std::vector<double> log_floors(trie.size(), kSkip);
  const double log_tolerance = std::log(tolerance);
  for (size_t place = trie.size(); place-- > 0;) {
    const TrieNode& node = trie[place];
    if (node.string >= 0 && !rough.is_exact[node.string]) {
      log_floors[place] = rough.log_weights[node.string] + log_tolerance;
    }
    for (int32_t child = node.first_child; child < node.end_child; ++child) {
      log_floors[place] = std::min(log_floors[place], log_floors[child]);
    }
  }
  return log_floors;
}

}  // namespace

std::vector<double> ScoreStrings(Lattice& lattice, const std::vector<String>& candidates,
                                 double tolerance) {
  const Trie trie = BuildTrie(candidates);
  Scores scores{std::vector(candidates.size(), kLogZero), std::vector(candidates.size(), false)};
  const bool prunes = tolerance > 0 && lattice.LogBound() != kInfinity;
  Walk(lattice, trie, std::vector(trie.size(), kLogZero), prunes ? kRoughRatio : 0, scores);
  if (prunes) Walk(lattice, trie, Floors(trie, scores, tolerance), 0, scores);
  return scores.log_weights;
}

}  // namespace stringbp
