#include "combination/splices.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/parallel.h"
#include "base/symbols.h"

namespace stringbp::combination {
namespace {

constexpr size_t kLongestStretch = 16;
constexpr size_t kLongestContext = 8;
constexpr size_t kBand = 100;  // How far a place in an output may lie from the diagonal.

// Rounds off what the order of additions changes, so that equal weights compare equal.
double Rounded(double log_weight) { return std::round(log_weight * 0x1p20) * 0x1p-20; }

// The place in `output` that best stands for `place` in `string`: the one with the most symbols
// before it in common, and then the nearest to the diagonal. Returns npos if none has any.
size_t Counterpart(StringView string, size_t place, StringView output) {
  if (place == 0) return 0;
  const size_t diagonal = place * output.size() / string.size();
  size_t best = StringView::npos, best_context = 0, best_distance = 0;
  const size_t last = std::min(output.size(), diagonal + kBand);
  for (size_t other = diagonal - std::min(diagonal, kBand); other <= last; ++other) {
    const size_t most = std::min({place, other, kLongestContext});
    size_t context = 0;
    while (context < most && string[place - context - 1] == output[other - context - 1]) ++context;
    if (context == place && context == other) ++context;
    const size_t distance = std::max(other, diagonal) - std::min(other, diagonal);
    if (context > best_context || (context == best_context && distance < best_distance)) {
      best = other, best_context = context, best_distance = distance;
    }
  }
  return best;
}

// Calls visit(a, b) for the ways to replace the first a symbols of `own` by the first b of `other`:
// one edit, or up to a point where the two start to agree again or both end.
template <class Visit>
void ForEachSplice(StringView own, StringView other, Visit visit) {
  for (size_t a = 0; a <= std::min(own.size(), kLongestStretch); ++a) {
    for (size_t b = a == 0; b <= std::min(other.size(), kLongestStretch); ++b) {
      const bool agree_after = own.substr(a, 1) == other.substr(b, 1);
      const bool agree_before = a > 0 && b > 0 && own[a - 1] == other[b - 1];
      if ((agree_after && !agree_before) || (a <= 1 && b <= 1)) visit(a, b);
    }
  }
}

class Search {
 public:
  Search(const Costs& costs, const std::vector<String>& outputs, const std::vector<double>& weights,
         size_t k)
      : outputs_(outputs), k_(k), agreement_(costs, outputs, weights) {}

  void ClimbFrom(const String& start) {
    agreement_.Assign(start);
    starts_.emplace(Rounded(agreement_.log_weight()), start);
    while (passed_.emplace(agreement_.string()).second) {
      for (size_t place = 0; place <= agreement_.string().size(); ++place) StepAt(place);
    }
  }

  StringList Best() const {
    StringList list;
    Ranked all = best_;
    all.insert(starts_.begin(), starts_.end());
    std::set<StringView> listed;
    for (const auto& [log_weight, string] : all) {
      if (listed.insert(string).second) list.Add(string, log_weight);
    }
    list.proven_best = false;
    return list;
  }

 private:
  void StepAt(size_t place) {
    if (place % 64 == 0) CheckInterrupt();
    const StringView string = agreement_.string(), own = string.substr(place);
    double best = Rounded(agreement_.log_weight());
    std::pair<size_t, StringView> step;
    tried_.clear();
    for (const StringView output : outputs_) {
      const size_t counterpart = Counterpart(string, place, output);
      if (counterpart == StringView::npos) continue;
      const StringView other = output.substr(counterpart);
      if (own.substr(0, 1) == other.substr(0, 1)) continue;
      ForEachSplice(own, other, [&](size_t length, size_t other_length) {
        const std::pair splice(length, other.substr(0, other_length));
        if (std::find(tried_.begin(), tried_.end(), splice) != tried_.end()) return;
        tried_.push_back(splice);
        const double log_weight =
            Rounded(agreement_.LogWeightIfReplaced(place, length, splice.second));
        Offer(log_weight, place, length, splice.second);
        if (log_weight > best) best = log_weight, step = splice;
      });
    }
    if (step.first > 0 || !step.second.empty()) agreement_.Replace(place, step.first, step.second);
  }

  void Offer(double log_weight, size_t place, size_t length, StringView with) {
    if (best_.size() == k_ && log_weight < best_.rbegin()->first) return;
    best_.emplace(log_weight, String(agreement_.string()).replace(place, length, with));
    if (best_.size() > k_) best_.erase(std::prev(best_.end()));
  }

  struct Better {
    bool operator()(const std::pair<double, String>& a, const std::pair<double, String>& b) const {
      return a.first != b.first ? a.first > b.first : TextLess(a.second, b.second);
    }
  };
  using Ranked = std::set<std::pair<double, String>, Better>;

  const std::vector<String>& outputs_;
  const size_t k_;
  Agreement agreement_;
  Ranked best_, starts_;
  std::set<String> passed_;  // The strings that a pass has started from.
  std::vector<std::pair<size_t, StringView>> tried_;
};

}  // namespace

StringList BestSplices(const Costs& costs, const std::vector<String>& outputs,
                       const std::vector<double>& weights, size_t k) {
  Search search(costs, outputs, weights, k);
  for (const String& output : outputs) search.ClimbFrom(output);
  return search.Best();
}

}  // namespace stringbp::combination
