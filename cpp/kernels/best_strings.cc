// A best-first search over prefixes, with one twist: it is told beforehand how light its answers
// may be, and so knows which lattice entries are negligible. If it finds fewer than k strings above
// that cutoff, it starts again with a lower one, guessed from how many it found.
#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>

#include "base/append.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "base/recycled.h"
#include "kernels/search.h"
#include "lists/lists.h"

namespace stringbp {
namespace {

constexpr double kRounding = 1e-9;  // In a log weight.
constexpr size_t kMaxPrefixes = 50'000'000;
constexpr size_t kMaxEntries = 20'000'000;  // Held at once.
constexpr int kBands = 16;
constexpr double kLogBandWidth = 0.125;
constexpr double kBeamRatio = 1e-3;
constexpr size_t kWideBeamPrefixes = 400'000;  // After these, a beam narrows to about k.

constexpr int32_t kNoTrail = -1;

struct Trail {
  int32_t before, symbol;
};
struct Prefix {
  Frontier frontier;
  int32_t trail;
};
struct Found {
  double log_weight;
  int32_t trail;
  uint32_t length;
};

// The prefixes of one length.
struct Level {
  Arena arena;
  std::vector<Prefix> prefixes;
  std::vector<Extension> waiting;
  double log_needed = kLogZero;  // By an extension, once others have been crowded out.
  size_t num_followed = 0;

  void Clear() {
    arena.clear(), prefixes.clear(), waiting.clear();
    log_needed = kLogZero, num_followed = 0;
  }
};

// The arrays of a pass. Most searches are so small that allocating these would cost more.
struct Workspace {
  std::vector<std::unique_ptr<Level>> levels;
  std::vector<Extension> ready;
  std::vector<Trail> trails;
  std::vector<Found> found;
  std::vector<double> heaviest;  // A heap of the k best weights, the least on top.

  size_t Trim() {
    levels.resize(std::min(levels.size(), kRecycledLengths));
    size_t bytes = Bytes(ready, trails, found, heaviest) + levels.size() * sizeof(Level);
    for (const auto& level : levels) bytes += Bytes(level->arena, level->prefixes, level->waiting);
    return bytes;
  }
};

// One search. In place of a heap it sweeps the lengths once for each band of bounds, from the
// highest band down to the cutoff.
class Pass {
 public:
  // A cutoff of zero makes it a beam search, whose weights are only lower bounds.
  Pass(Lattice& lattice, size_t k, double log_cutoff, double tolerance, SearchLimits limits)
      : lattice_(lattice),
        k_(k),
        limits_(limits),
        is_beam_(log_cutoff == kLogZero),
        log_tolerance_(std::log(tolerance)),
        log_cutoff_(log_cutoff) {
    trails_.clear(), found_.clear(), heaviest_.clear();
    Visit(lattice_.Start(cut(), LevelAt(0).arena), kNoTrail, 0);
    for (int band = is_beam_ ? 0 : kBands; band >= 0; --band) {
      const double log_least = log_cutoff + band * kLogBandWidth;
      for (size_t length = 0; length < num_levels_; ++length) Sweep(length, log_least);
      if (log_kth() >= log_least) break;
    }
  }

  // A lower bound on the weight that a string needs: that of the kth best, or the beam's edge.
  double log_kth() const {
    return std::max(heaviest_.size() < k_ ? kLogZero : heaviest_[0], log_edge_of_beam_);
  }
  // A bound on the strings that the pass has not weighed in full because of its cutoff.
  double log_left_out() const { return log_left_out_; }
  // A bound on the strings that were lost for lack of room.
  double log_crowded_out() const { return log_crowded_out_; }
  size_t num_prefixes() const { return trails_.size() + 1; }

  size_t CountAbove(double log_weight) const {
    return std::count_if(found_.begin(), found_.end(),
                         [&](const Found& found) { return found.log_weight >= log_weight; });
  }

  StringList Result() const {
    size_t num_symbols = 0;
    for (const Found& found : found_)
      num_symbols += found.log_weight < log_kth() ? 0 : found.length;
    String symbols(num_symbols, kEpsilon);
    Symbol* symbol = symbols.data() + num_symbols;
    std::vector<StringView> strings;
    std::vector<double> log_weights;
    strings.reserve(found_.size()), log_weights.reserve(found_.size());
    for (const auto [log_weight, last, length] : found_) {
      if (log_weight < log_kth()) continue;
      for (int32_t trail = last; trail != kNoTrail; trail = trails_[trail].before) {
        *--symbol = lattice_.Label(trails_[trail].symbol);
      }
      strings.emplace_back(symbol, length);
      log_weights.push_back(log_weight);
    }
    return BestOfViews(strings, log_weights, k_);
  }

 private:
  // The length is at most one more than any before.
  Level& LevelAt(size_t length) {
    std::vector<std::unique_ptr<Level>>& levels = workspace_->levels;
    if (length == levels.size()) levels.push_back(std::make_unique<Level>());
    if (length == num_levels_) levels[num_levels_++]->Clear();
    return *levels[length];
  }

  Cut cut() const { return {log_cutoff_ + log_tolerance_, is_beam_ ? kBeamRatio : 0}; }

  size_t width() const {
    return is_beam_ && trails_.size() > kWideBeamPrefixes ? k_ + 16
                                                          : 16 * k_ + limits_.spare_prefixes;
  }

  void Visit(const Frontier& frontier, int32_t trail, size_t length) {
    if (const double log_weight = lattice_.LogFinal(frontier);
        log_weight != kLogZero && log_weight >= log_kth()) {
      Append(found_, {log_weight, trail, static_cast<uint32_t>(length)});
      heaviest_.push_back(log_weight);
      // Until there are k, their order does not matter.
      if (heaviest_.size() == k_)
        std::make_heap(heaviest_.begin(), heaviest_.end(), std::greater());
      if (heaviest_.size() > k_) {
        std::pop_heap(heaviest_.begin(), heaviest_.end(), std::greater());
        heaviest_.pop_back();
      }
      log_edge_of_beam_ = std::max(log_edge_of_beam_, log_weight + log_beam_);
      log_cutoff_ = std::max(log_cutoff_, log_kth());
    }
    Level& level = LevelAt(length);
    const double log_needed = std::max(log_cutoff_ - kRounding, level.log_needed);
    const double log_rest =
        lattice_.Extend(frontier, level.prefixes.size(), log_needed, level.waiting);
    log_left_out_ = std::max({log_left_out_, log_rest, frontier.log_dropped});
    Append(level.prefixes, {frontier, trail});
    if (level.waiting.size() > 4 * width()) level.log_needed = Narrow(level.waiting, width());
  }

  // Follows the extensions of one length whose bounds reach `log_least`.
  void Sweep(size_t length, double log_least) {
    Level& level = LevelAt(length);
    log_least = std::max(log_least, log_cutoff_) - kRounding;
    ready_.clear();
    size_t kept = 0;
    for (const Extension& extension : level.waiting) {
      (extension.log_bound < log_least ? level.waiting[kept++] : ready_.emplace_back()) = extension;
    }
    level.waiting.resize(kept);
    const size_t room = num_entries_ > kMaxEntries ? 0 : width() - level.num_followed;
    if (ready_.size() > room) Narrow(ready_, room);
    if (ready_.empty()) return;
    level.num_followed += ready_.size();

    Arena& arena = LevelAt(length + 1).arena;
    const size_t entries_before = arena.size();
    for (const Extension& extension : ready_) {
      if (trails_.size() % 64 == 63) CheckInterrupt();
      const Prefix& from = level.prefixes[extension.prefix];
      Append(trails_, {from.trail, extension.symbol});
      Visit(lattice_.Advance(from.frontier, extension.symbol, cut(), arena), trails_.size() - 1,
            length + 1);
      if (trails_.size() > kMaxPrefixes || arena.size() > 2 * kMaxEntries) {
        throw BudgetError("the search for the best strings has passed its budget; lower k");
      }
    }
    if (is_beam_) {
      level = {};
    } else {
      num_entries_ += arena.size() - entries_before + kEntriesPerPrefix * ready_.size();
    }
  }

  // Keeps the best extensions, of equals the first, and returns the bound of the best one dropped.
  double Narrow(std::vector<Extension>& extensions, size_t count) {
    std::vector<double> bounds;
    for (const Extension& extension : extensions) bounds.push_back(extension.log_bound);
    const auto edge = bounds.begin() + count;
    std::nth_element(bounds.begin(), edge, bounds.end(), std::greater());
    auto room_for_equals = std::count(bounds.begin(), edge, *edge);
    size_t kept = 0;
    for (const Extension& extension : extensions) {
      if (extension.log_bound > *edge || (extension.log_bound == *edge && room_for_equals-- > 0)) {
        extensions[kept++] = extension;
      }
    }
    extensions.resize(kept);
    log_crowded_out_ = std::max(log_crowded_out_, *edge);
    return *edge;
  }

  static constexpr size_t kEntriesPerPrefix = sizeof(Prefix) / sizeof(Entry);

  Lattice& lattice_;
  size_t k_;
  SearchLimits limits_;
  double log_beam_ = std::log(limits_.beam), log_edge_of_beam_ = kLogZero;
  bool is_beam_;
  double log_tolerance_;
  double log_cutoff_;  // Rises once k strings are above it.
  double log_left_out_ = kLogZero, log_crowded_out_ = kLogZero;
  size_t num_levels_ = 0, num_entries_ = 0;
  Recycled<Workspace> workspace_;
  std::vector<Extension>& ready_ = workspace_->ready;
  std::vector<Trail>& trails_ = workspace_->trails;
  std::vector<Found>& found_ = workspace_->found;
  std::vector<double>& heaviest_ = workspace_->heaviest;
};

// Guesses a cutoff that k strings safely reach, taking their number for a power of it.
class Descent {
 public:
  Descent(double log_cutoff, size_t k) : k_(k), log_cutoff_(log_cutoff) {}

  double log_cutoff() const { return log_cutoff_; }

  void Lower(const Pass& pass) {
    const double count = pass.CountAbove(log_cutoff_);
    double step = 2 * step_;
    // While passes stay as cheap as the last one, there is little to lose by going too far.
    if (count > 0 && pass.num_prefixes() > 1.5 * last_prefixes_) {
      const bool has_slope = last_count_ > 0 && count > last_count_;
      const double slope = has_slope ? std::log(count / last_count_) / step_ : 1;
      step = std::min(step, std::log(kMargin * k_ / count) / slope);
    }
    const double lowered =
        std::min(log_cutoff_ - std::max(step, kLogBandWidth), pass.log_left_out());
    step_ = log_cutoff_ - lowered;
    log_cutoff_ = std::max(lowered, pass.log_kth() - kRounding);
    last_count_ = count;
    last_prefixes_ = pass.num_prefixes();
  }

 private:
  static constexpr double kMargin = 1.6;
  double k_, log_cutoff_;
  double step_ = 2.5, last_count_ = 0;
  size_t last_prefixes_ = 0;
};

// Adds what a beam search finds to `known`, and weighs them all in full.
StringList BeamSearch(Lattice& lattice, const StringList& known, size_t k, double tolerance,
                      SearchLimits limits) {
  StringList list = Sum(Pass(lattice, k, kLogZero, tolerance, limits).Result(), known);
  list.log_weights = ScoreStrings(lattice, list, {}, tolerance);
  list.proven_best = false;
  return Best(list, k);
}

}  // namespace

StringList BestStrings(Lattice& lattice, size_t k, double tolerance, SearchLimits limits) {
  if (k == 0 || lattice.LogBound() == kLogZero) return {};
  k = std::min(k, kMaxPrefixes);
  // One pass usually reaches the edge of a narrow beam, so the first goes there.
  const double depth = limits.beam > 1e-3 ? 0.25 - std::log(limits.beam) : 0.6 * std::log(k) + 1;
  for (Descent descent(lattice.LogBound() - depth, k);;) {
    const Pass pass(lattice, k, descent.log_cutoff(), tolerance, limits);
    const bool has_k = pass.log_kth() >= descent.log_cutoff();
    if (!has_k && pass.log_crowded_out() != kLogZero) {
      return BeamSearch(lattice, pass.Result(), k, tolerance, limits);
    }
    if (has_k || pass.log_left_out() == kLogZero) {
      StringList best = pass.Result();
      best.proven_best = pass.log_crowded_out() <= pass.log_kth() + kRounding;
      return best;
    }
    descent.Lower(pass);
  }
}

}  // namespace stringbp
