// Walks the trie of the candidates a few times. A narrow beam gives each a lower bound on its
// weight, which tells the next walk what is negligible for it. A candidate is done once nothing
// more than that was dropped on its way, and the last walk has no beam.
#include <algorithm>
#include <cmath>
#include <memory>

#include "base/append.h"
#include "base/parallel.h"
#include "base/recycled.h"
#include "kernels/search.h"
#include "lists/lists.h"
#include "lists/trie.h"

namespace stringbp {
namespace {

constexpr double kBeamRatios[] = {1e-2, 1e-4};
constexpr double kSkip = kInfinity;  // The floor of a prefix that need not be visited.
const double kLogFinerForHeaviest = std::log(1e-3);

class Scorer {
 public:
  Scorer(Lattice& lattice, const StringList& candidates, const StringList& known, double tolerance)
      : lattice_(lattice),
        trie_(BuildTrie(candidates.strings)),
        log_tolerance_(std::log(tolerance)),
        log_weights_(StringIndex(known).LogWeights(candidates)),
        log_dropped_(candidates.size(), kInfinity) {
    for (size_t i = 0; i < log_weights_.size(); ++i) {
      if (log_weights_[i] != kLogZero) log_dropped_[i] = kLogZero;
    }
  }

  std::vector<double> TakeLogWeights() { return std::move(log_weights_); }

  // Scores the candidates that are not done, depth first.
  void Walk(double ratio) {
    const std::vector<double>& log_floors = Floors();
    if (log_floors[0] == kSkip) return;
    path_.clear();
    Enter(trie_[0], lattice_.Start({log_floors[0], ratio}, NextArena()));
    while (!path_.empty()) {
      Visit& visit = path_.back();
      if (visit.next_child == visit.end_child) {
        path_.pop_back();
      } else if (const int32_t child = visit.next_child++; log_floors[child] != kSkip) {
        Enter(trie_[child], Advance(visit.frontier, child, {log_floors[child], ratio}));
      }
    }
  }

 private:
  struct Visit {
    Frontier frontier;
    int32_t next_child, end_child;
  };
  struct Workspace {
    std::vector<double> log_floors;
    std::vector<Visit> path;
    std::vector<std::unique_ptr<Arena>> arenas;  // One for each depth.

    size_t Trim() {
      arenas.resize(std::min(arenas.size(), kRecycledLengths));
      size_t bytes = Bytes(log_floors, path, arenas);
      for (const auto& arena : arenas) bytes += Bytes(*arena);
      return bytes;
    }
  };

  // An empty arena for a frontier at the end of the path.
  Arena& NextArena() {
    std::vector<std::unique_ptr<Arena>>& arenas = workspace_->arenas;
    if (arenas.size() == path_.size()) arenas.push_back(std::make_unique<Arena>());
    arenas[path_.size()]->clear();
    return *arenas[path_.size()];
  }

  // For each prefix, the floor that serves the lightest unfinished candidate below it.
  const std::vector<double>& Floors() {
    double log_ceiling = kLogZero;
    for (const double log_weight : log_weights_) {
      log_ceiling = std::max(log_ceiling, log_weight + kLogFinerForHeaviest);
    }
    std::vector<double>& log_floors = workspace_->log_floors;
    log_floors.assign(trie_.size(), kSkip);
    for (size_t place = trie_.size(); place-- > 0;) {
      const TrieNode& node = trie_[place];
      if (node.string >= 0) {
        const double log_floor =
            LogTimes(std::min(log_weights_[node.string], log_ceiling), log_tolerance_);
        if (log_dropped_[node.string] > log_floor) log_floors[place] = log_floor;
      }
      for (int32_t child = node.first_child; child < node.end_child; ++child) {
        log_floors[place] = std::min(log_floors[place], log_floors[child]);
      }
    }
    return log_floors;
  }

  Frontier Advance(const Frontier& from, int32_t child, Cut cut) {
    if (child % 64 == 63) CheckInterrupt();
    Arena& arena = NextArena();
    const int32_t symbol = lattice_.Find(trie_[child].symbol);
    if (symbol == SymbolIndex::kUnknown) return {&arena, 0, 0, 0, kLogZero};
    return lattice_.Advance(from, symbol, cut, arena);
  }

  void Enter(const TrieNode& node, const Frontier& frontier) {
    if (node.string >= 0 && log_dropped_[node.string] != kLogZero) {
      // Both are lower bounds.
      log_weights_[node.string] = std::max(log_weights_[node.string], lattice_.LogFinal(frontier));
      log_dropped_[node.string] = std::min(log_dropped_[node.string], frontier.log_dropped);
    }
    Append(path_, {frontier, node.first_child, node.end_child});
  }

  Lattice& lattice_;
  Trie trie_;
  double log_tolerance_;
  std::vector<double> log_weights_, log_dropped_;  // For each candidate.
  Recycled<Workspace> workspace_;
  std::vector<Visit>& path_ = workspace_->path;
};

}  // namespace

std::vector<double> ScoreStrings(Lattice& lattice, const StringList& candidates,
                                 const StringList& known, double tolerance) {
  const bool prunes = tolerance > 0 && lattice.LogBound() != kInfinity;
  Scorer scorer(lattice, candidates, known, prunes ? tolerance : 0);
  for (const double ratio : kBeamRatios) {
    if (prunes) scorer.Walk(ratio);
  }
  scorer.Walk(0);
  return scorer.TakeLogWeights();
}

}  // namespace stringbp
