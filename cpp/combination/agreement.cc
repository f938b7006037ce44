#include "combination/agreement.h"

#include <algorithm>

#include "base/random.h"

namespace stringbp::combination {
namespace {

constexpr Symbol kBoundary = 0;

String Padded(StringView string) { return kBoundary + String(string) + kBoundary; }

}  // namespace

// Calls visit(hash, weight) for the n-grams that overlap a span, or that cross it if it is empty.
template <class Visit>
void Agreement::ForEachNgram(StringView text, size_t start, size_t length, Visit visit) const {
  const size_t order = costs_.order_weights.size();
  for (size_t first = start - std::min(start, order - 1); first < start + length; ++first) {
    uint64_t hash = 0;
    for (size_t last = first; last < std::min(first + order, text.size()); ++last) {
      hash = Scramble(hash + text[last]);
      if (last >= start) visit(hash, costs_.order_weights[last - first]);
    }
  }
}

Agreement::Agreement(const Costs& costs, const std::vector<String>& outputs,
                     const std::vector<double>& weights)
    : costs_(costs), padded_(Padded({})) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    lengths_.emplace_back(outputs[i].size(), weights[i]);
    ForEachNgram(Padded(outputs[i]), 1, outputs[i].size(), [&](uint64_t hash, double weight) {
      Ngram& ngram = ngrams_[hash];
      if (ngram.count == ngram.gains.size()) ngram.gains.push_back(0);
      ngram.gains[ngram.count++] += weights[i] * weight;
      ngram_weight_ -= weights[i] * weight;
    });
    for (auto& [hash, ngram] : ngrams_) ngram.count = 0;
  }
  ForEachNgram(padded_, 1, 0, [&](uint64_t hash, double) {
    const auto found = ngrams_.find(hash);
    if (found != ngrams_.end()) ngram_weight_ += found->second.gains[found->second.count++];
  });
}

double Agreement::Surplus(size_t length) const {
  double symbols = 0;
  for (const auto& [other, weight] : lengths_)
    symbols += weight * (length - std::min(length, other));
  return costs_.surplus * symbols;
}

// Changes the counts to those after a replacement, and returns the change in ngram_weight_.
double Agreement::Recount(size_t start, size_t length, StringView with) {
  double change = 0;
  removed_.clear();
  ForEachNgram(padded_, ++start, length, [&](uint64_t hash, double) {
    const auto found = ngrams_.find(hash);
    if (found == ngrams_.end()) return;
    Ngram& ngram = *removed_.emplace_back(&found->second);
    if (--ngram.count < ngram.gains.size()) change -= ngram.gains[ngram.count];
  });

  const size_t reach = costs_.order_weights.size() - 1, before = std::min(start, reach);
  window_.assign(padded_, start - before, before)
      .append(with)
      .append(padded_, start + length, reach);
  added_.clear();
  ForEachNgram(window_, before, with.size(), [&](uint64_t hash, double) {
    const auto found = ngrams_.find(hash);
    if (found == ngrams_.end()) return;
    Ngram& ngram = *added_.emplace_back(&found->second);
    if (ngram.count++ < ngram.gains.size()) change += ngram.gains[ngram.count - 1];
  });
  return change;
}

void Agreement::Replace(size_t start, size_t length, StringView with) {
  ngram_weight_ += Recount(start, length, with);
  padded_.replace(start + 1, length, with);
}

double Agreement::LogWeightIfReplaced(size_t start, size_t length, StringView with) {
  const double change = Recount(start, length, with);
  for (Ngram* ngram : added_) --ngram->count;
  for (Ngram* ngram : removed_) ++ngram->count;
  return ngram_weight_ + change - Surplus(string().size() - length + with.size());
}

}  // namespace stringbp::combination
