#include "kernels/product_search.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/index_map.h"
#include "base/parallel.h"
#include "lists/lists.h"

namespace stringbp {
namespace {

// The best prefix of a length may yet meet a disagreement that its rivals have already paid for, so
// prefixes are kept this much further behind than whole strings.
constexpr double kPrefixMargin = 1e-2;
constexpr double kEntryRatio = 1e-12;  // Within one lattice's frontier.
constexpr size_t kLeastWidth = 16, kMaxLength = 4096;
constexpr size_t kWideLengths = 64;  // After this many full beams, it narrows to kLeastWidth.

class Search {
 public:
  Search(const std::vector<ProductTerm>& terms, size_t k, double log_cutoff, double log_margin)
      : terms_(terms), k_(k), log_cutoff_(log_cutoff), log_margin_(log_margin) {
    Level level, next;
    level.prefixes.emplace_back();
    for (const ProductTerm& term : terms) {
      steers_.push_back(term.lattice->LogBound() != kInfinity);
      level.frontiers.push_back(term.lattice->Start(cut(steers_.size() - 1), arenas_[0]));
    }
    if (std::count(steers_.begin(), steers_.end(), true) == 0) Drop(kInfinity);
    for (size_t length = 0; !level.prefixes.empty() && log_dropped_ != kInfinity; ++length) {
      steps_.clear();
      for (size_t place = 0; place < level.prefixes.size(); ++place) Visit(level, place);
      if (length == kMaxLength) {  // Longer strings do not get lighter, so none is the best.
        found_ = {};
        Drop(kInfinity);
      }
      Follow(level, next, arenas_[(length + 1) % 2]);
      std::swap(level, next);
    }
  }

  ProductBest Result() const {
    StringList best = Best(found_, k_);
    while (best.size() > 0 && best.log_weights.back() < log_needed()) {
      best.strings.pop_back();
      best.log_weights.pop_back();
    }
    best.proven_best = log_crowded_out_ <= log_best_;
    const bool is_complete = log_dropped_ == kLogZero && best.size() == found_.size();
    return {std::move(best), is_complete};
  }

 private:
  // The prefixes of one length. Each has a frontier in every lattice.
  struct Level {
    std::vector<String> prefixes;
    std::vector<Frontier> frontiers;
  };
  // One more symbol after a prefix.
  struct Step {
    size_t prefix;
    Symbol symbol;
    double log_bound;
    size_t num_terms;  // That allow it.
  };

  Cut cut(size_t term) const { return {kLogZero, steers_[term] ? kEntryRatio : 0}; }
  double log_needed() const { return log_best_ + log_cutoff_; }
  void Drop(double log_bound) { log_dropped_ = std::max(log_dropped_, log_bound); }

  double Weigh(size_t term, double log_weight, size_t length) const {
    return terms_[term].exponent * (log_weight - terms_[term].log_discount * length);
  }

  // Weighs a prefix as a whole string, and lists the steps that all the steering lattices allow.
  void Visit(const Level& level, size_t place) {
    CheckInterrupt();
    const String& prefix = level.prefixes[place];
    const size_t first = steps_.size();
    double log_weight = 0;
    size_t num_steering = 0;
    step_of_.Clear();
    for (size_t term = 0; term < terms_.size(); ++term) {
      Lattice& lattice = *terms_[term].lattice;
      const Frontier& frontier = level.frontiers[place * terms_.size() + term];
      log_weight = LogTimes(log_weight, Weigh(term, lattice.LogFinal(frontier), prefix.size()));
      if (!steers_[term]) continue;
      ++num_steering;
      extensions_.clear();
      lattice.Extend(frontier, 0, kLogZero, extensions_);
      for (const Extension& extension : extensions_) {
        const Symbol symbol = lattice.Label(extension.symbol);
        const size_t step = step_of_.Insert(symbol, steps_.size());
        if (step == steps_.size()) steps_.push_back({place, symbol, 0, 0});
        steps_[step].log_bound += Weigh(term, extension.log_bound, prefix.size() + 1);
        ++steps_[step].num_terms;
      }
    }
    const auto is_barred = [&](const Step& step) { return step.num_terms < num_steering; };
    steps_.erase(std::remove_if(steps_.begin() + first, steps_.end(), is_barred), steps_.end());
    if (log_weight == kLogZero) return;
    found_.Add(prefix, log_weight);
    if (log_weight != kInfinity) log_best_ = std::max(log_best_, log_weight);
  }

  // Takes the best steps.
  void Follow(const Level& level, Level& next, Arena& arena) {
    std::stable_sort(steps_.begin(), steps_.end(),
                     [](const Step& a, const Step& b) { return a.log_bound > b.log_bound; });
    next.prefixes.clear();
    next.frontiers.clear();
    arena.clear();
    const size_t width = full_lengths_ < kWideLengths ? std::max(k_, kLeastWidth) : kLeastWidth;
    double log_least = log_needed();
    for (const Step& step : steps_) {
      if (step.log_bound < log_least) return Drop(step.log_bound);
      if (next.prefixes.size() == width) {
        ++full_lengths_;
        log_crowded_out_ = std::max(log_crowded_out_, step.log_bound);
        return Drop(step.log_bound);
      }
      if (!Advance(level, step, next, arena)) continue;
      log_least = std::max(log_least, step.log_bound + log_cutoff_ + log_margin_);
    }
  }

  // Adds the longer prefix to `next`, unless a lattice has no path for it.
  bool Advance(const Level& level, const Step& step, Level& next, Arena& arena) {
    for (size_t term = 0; term < terms_.size(); ++term) {
      Lattice& lattice = *terms_[term].lattice;
      const Frontier& from = level.frontiers[step.prefix * terms_.size() + term];
      const int32_t symbol = lattice.Find(step.symbol);
      const bool is_known = symbol != SymbolIndex::kUnknown;
      if (is_known) next.frontiers.push_back(lattice.Advance(from, symbol, cut(term), arena));
      if (!is_known || next.frontiers.back().empty()) {
        next.frontiers.resize(next.prefixes.size() * terms_.size());
        return false;
      }
    }
    next.prefixes.push_back(level.prefixes[step.prefix] + step.symbol);
    return true;
  }

  const std::vector<ProductTerm>& terms_;
  size_t k_;
  double log_cutoff_, log_margin_;
  std::vector<bool> steers_;  // For each term.
  StringList found_;
  double log_best_ = kLogZero, log_dropped_ = kLogZero, log_crowded_out_ = kLogZero;
  size_t full_lengths_ = 0;

  // Scratch space.
  Arena arenas_[2];  // For even and odd lengths.
  std::vector<Step> steps_;
  std::vector<Extension> extensions_;
  IndexMap step_of_;
};

}  // namespace

ProductBest BestOfProduct(const std::vector<ProductTerm>& terms, size_t k, double cutoff) {
  ProductBest best = Search(terms, k, std::log(cutoff), std::log(kPrefixMargin)).Result();
  if (best.strings.size() > 0 || best.is_complete) return best;
  // The leading prefixes were dead ends, so follow those far behind them too.
  return Search(terms, k, std::log(cutoff), kLogZero).Result();
}

}  // namespace stringbp
