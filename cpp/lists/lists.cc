#include "lists/lists.h"

#include <algorithm>
#include <unordered_set>

#include "base/log_math.h"
#include "base/symbols.h"

namespace stringbp {

StringList MergeDuplicates(const StringList& list) {
  StringList merged;
  std::unordered_map<StringView, size_t> places(list.size());
  for (size_t i = 0; i < list.size(); ++i) {
    const auto [place, is_new] = places.try_emplace(list.strings[i], merged.size());
    if (is_new) {
      merged.Add(list.strings[i], list.log_weights[i]);
    } else {
      double& sum = merged.log_weights[place->second];
      sum = LogAdd(sum, list.log_weights[i]);
    }
  }
  return merged;
}

StringList Sum(StringList first, const StringList& second) {
  for (size_t i = 0; i < second.size(); ++i) first.Add(second.strings[i], second.log_weights[i]);
  return MergeDuplicates(first);
}

StringList Best(const StringList& list, size_t k) {
  std::vector<size_t> order;
  for (size_t i = 0; i < list.size(); ++i) {
    if (list.log_weights[i] != kLogZero) order.push_back(i);
  }
  k = std::min(k, order.size());
  const auto is_better = [&](size_t a, size_t b) {
    const double left = list.log_weights[a], right = list.log_weights[b];
    return left != right ? left > right : TextLess(list.strings[a], list.strings[b]);
  };
  std::nth_element(order.begin(), order.begin() + k, order.end(), is_better);
  std::sort(order.begin(), order.begin() + k, is_better);
  StringList best;
  best.proven_best = list.proven_best;
  for (size_t i = 0; i < k; ++i) best.Add(list.strings[order[i]], list.log_weights[order[i]]);
  return best;
}

Growth Grow(const std::vector<SharedList>& lists) {
  std::unordered_set<StringView> seen;
  auto added = std::make_shared<StringList>();
  for (size_t i = 0; i < lists.size(); ++i) {
    for (const String& string : lists[i]->strings) {
      if (seen.insert(string).second && i > 0) added->Add(string, 0);
    }
  }
  if (added->size() == 0) return {lists.at(0), nullptr};
  if (lists[0]->size() == 0) return {added, added};
  auto whole = std::make_shared<StringList>(*lists[0]);
  for (const String& string : added->strings) whole->Add(string, 0);
  return {whole, added};
}

StringIndex::StringIndex(const StringList& list) : log_weights_(list.size()) {
  for (size_t i = 0; i < list.size(); ++i) {
    log_weights_.emplace(list.strings[i], list.log_weights[i]);
  }
}

double StringIndex::LogWeight(StringView string) const {
  const auto found = log_weights_.find(string);
  return found == log_weights_.end() ? kLogZero : found->second;
}

std::vector<double> StringIndex::LogWeights(const StringList& candidates) const {
  std::vector<double> log_weights;
  log_weights.reserve(candidates.size());
  for (const String& string : candidates.strings) log_weights.push_back(LogWeight(string));
  return log_weights;
}

}  // namespace stringbp
