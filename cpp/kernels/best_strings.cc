// Enumerates, one length at a time, every prefix whose bound reaches a threshold, and lowers the
// threshold until k strings are above it. Unlike a best-first search, each pass knows how light its
// answers can be, and so which lattice entries are negligible.
#include <algorithm>
#include <cmath>
#include <functional>
#include <queue>

#include "base/errors.h"
#include "base/parallel.h"
#include "kernels/search.h"
#include "lists/lists.h"

namespace stringbp {
namespace {

constexpr double kRounding = 1e-9;  // In a log weight.
constexpr size_t kMaxPrefixes = 50'000'000;
constexpr size_t kWideBeamPrefixes = 400'000;  // After these, a beam narrows to about k.

// One pass over the prefixes.
class Pass {
 public:
  // A threshold of zero makes it a beam search, whose weights are only lower bounds.
  Pass(Lattice& lattice, size_t k, double log_threshold, double tolerance)
      : lattice_(lattice),
        k_(k),
        is_beam_(log_threshold == kLogZero),
        log_tolerance_(std::log(tolerance)),
        log_threshold_(log_threshold) {
    level_.push_back({lattice_.Start(cut(), arenas_[0]), kNoTrail});
    for (size_t length = 1; !level_.empty(); ++length) {
      CollectStrings();
      ChooseExtensions();
      Advance(arenas_[length % 2]);
    }
  }

  // A lower bound on the weight of the kth best string.
  double log_kth() const { return heaviest_.size() < k_ ? kLogZero : heaviest_.top(); }
  // A bound on the strings that the pass has not weighed in full.
  double log_left_out() const { return log_left_out_; }
  // A bound on the strings that were lost for lack of room.
  double log_crowded_out() const { return log_crowded_out_; }
  size_t num_prefixes() const { return trails_.size() + 1; }

  size_t CountAbove(double log_weight) const {
    return std::count_if(found_.begin(), found_.end(),
                         [&](const Found& found) { return found.log_weight >= log_weight; });
  }

  StringList Result() const {
    StringList list;
    for (const auto [log_weight, last] : found_) {
      if (log_weight < log_kth()) continue;
      String string;
      for (int32_t trail = last; trail != kNoTrail; trail = trails_[trail].before) {
        string.push_back(lattice_.symbols().symbol(trails_[trail].symbol));
      }
      std::reverse(string.begin(), string.end());
      list.Add(std::move(string), log_weight);
    }
    return Best(list, k_);
  }

 private:
  static constexpr int32_t kNoTrail = -1;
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
  };

  Cut cut() const { return {log_threshold_ + log_tolerance_, is_beam_ ? kRoughRatio : 0}; }

  size_t width() const {
    return is_beam_ && trails_.size() > kWideBeamPrefixes ? k_ + 16 : 16 * k_ + 4096;
  }

  void CollectStrings() {
    for (const auto& [frontier, trail] : level_) {
      if (frontier.pruned) log_left_out_ = std::max(log_left_out_, cut().log_floor);
      const double log_weight = lattice_.LogFinal(frontier);
      if (log_weight == kLogZero || log_weight < log_kth()) continue;
      found_.push_back({log_weight, trail});
      heaviest_.push(log_weight);
      if (heaviest_.size() > k_) heaviest_.pop();
    }
    log_threshold_ = std::max(log_threshold_, log_kth());
  }

  void ChooseExtensions() {
    extensions_.clear();
    double log_needed = log_threshold_ - kRounding;
    for (size_t i = 0; i < level_.size(); ++i) {
      if (i % 16 == 0) CheckInterrupt();
      const double log_rest = lattice_.Extend(level_[i].frontier, i, log_needed, extensions_);
      log_left_out_ = std::max(log_left_out_, log_rest);
      if (extensions_.size() > 4 * width()) log_needed = Narrow();
    }
    if (extensions_.size() > width()) Narrow();
  }

  // Keeps the best extensions, of equals the first, and returns the bound of the best one dropped.
  double Narrow() {
    std::vector<double> bounds;
    for (const Extension& extension : extensions_) bounds.push_back(extension.log_bound);
    const auto edge = bounds.begin() + width();
    std::nth_element(bounds.begin(), edge, bounds.end(), std::greater());
    auto room_for_equals = std::count(bounds.begin(), edge, *edge);
    size_t kept = 0;
    for (const Extension& extension : extensions_) {
      if (extension.log_bound > *edge || (extension.log_bound == *edge && room_for_equals-- > 0)) {
        extensions_[kept++] = extension;
      }
    }
    extensions_.resize(kept);
    log_crowded_out_ = std::max(log_crowded_out_, *edge);
    return *edge;
  }

  void Advance(Arena& arena) {
    arena.clear();
    next_level_.clear();
    for (const Extension& extension : extensions_) {
      if (trails_.size() % 16 == 0) CheckInterrupt();
      const Prefix& from = level_[extension.prefix];
      next_level_.push_back({lattice_.Advance(from.frontier, extension.symbol, cut(), arena),
                             static_cast<int32_t>(trails_.size())});
      trails_.push_back({from.trail, extension.symbol});
      if (arena.size() > kMaxPrefixes || trails_.size() > kMaxPrefixes) {
        throw BudgetError("the search for the best strings passed 5e7 prefixes; lower k");
      }
    }
    level_.swap(next_level_);
  }

  Lattice& lattice_;
  size_t k_;
  bool is_beam_;
  double log_tolerance_;
  double log_threshold_;  // Rises once k strings are above it.
  double log_left_out_ = kLogZero, log_crowded_out_ = kLogZero;
  Arena arenas_[2];
  std::vector<Prefix> level_, next_level_;  // In the order of TextLess.
  std::vector<Extension> extensions_;
  std::vector<Trail> trails_;
  std::vector<Found> found_;
  std::priority_queue<double, std::vector<double>, std::greater<>> heaviest_;
};

// Guesses the threshold that k strings reach, taking their number for a power of it.
class Descent {
 public:
  Descent(double log_bound, size_t k) : k_(k), log_threshold_(log_bound - std::log(k) - 1) {}

  double log_threshold() const { return log_threshold_; }

  void Lower(const Pass& pass) {
    const double count = pass.CountAbove(log_threshold_);
    double step = 2 * step_;
    // While passes stay as cheap as the last one, there is little to lose by going too far.
    if (count > 0 && pass.num_prefixes() > 2 * last_prefixes_) {
      const bool has_slope = last_count_ > 0 && count > last_count_;
      const double slope = has_slope ? std::log(count / last_count_) / step_ : 1;
      step = std::min(step, std::log(kOvershoot * k_ / count) / slope);
    }
    const double lowered = std::min(log_threshold_ - step, pass.log_left_out());
    step_ = log_threshold_ - lowered;
    log_threshold_ = std::max(lowered, pass.log_kth() - kRounding);
    last_count_ = count;
    last_prefixes_ = pass.num_prefixes();
  }

 private:
  static constexpr double kOvershoot = 1.3;
  double k_, log_threshold_;
  double step_ = 1.5, last_count_ = 0;
  size_t last_prefixes_ = 0;
};

// Adds what a beam search finds to `known`, and weighs them all in full.
StringList BeamSearch(Lattice& lattice, const StringList& known, size_t k, double tolerance) {
  StringList list = Sum(Pass(lattice, k, kLogZero, tolerance).Result(), known);
  list.log_weights = ScoreStrings(lattice, list.strings, tolerance);
  list.proven_best = false;
  return Best(list, k);
}

}  // namespace

StringList BestStrings(Lattice& lattice, size_t k, double tolerance) {
  if (k == 0 || lattice.LogBound() == kLogZero) return {};
  k = std::min(k, kMaxPrefixes);
  for (Descent descent(lattice.LogBound(), k);;) {
    const Pass pass(lattice, k, descent.log_threshold(), tolerance);
    const bool has_k = pass.log_kth() >= descent.log_threshold();
    if (!has_k && pass.log_crowded_out() != kLogZero) {
      return BeamSearch(lattice, pass.Result(), k, tolerance);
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
