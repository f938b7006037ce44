#include "lists/product.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/errors.h"
#include "base/log_math.h"

namespace stringbp {
namespace {

using LogWeights = std::vector<double>;

constexpr double kRounding = 1e-12;

// The product of the messages but the one at `skipped`, up to a factor; nothing if it is constant.
std::optional<LogWeights> ProductWithout(const Product& product, size_t skipped) {
  std::optional<LogWeights> result;
  for (size_t edge = 0; edge < product.messages.size(); ++edge) {
    const auto [scores, log_constant, exponent] = product.messages[edge];
    if (edge == skipped || (!scores && log_constant != kLogZero)) continue;
    if (!result) result.emplace(product.candidates->size());
    for (size_t i = 0; i < result->size(); ++i) {
      const double score = scores ? scores[i] : log_constant;
      if (std::isnan(score)) throw InputError("a factor gave a score that is not a number");
      (*result)[i] = LogTimes((*result)[i], exponent * score);
    }
  }
  return result;
}

// Returns the log of the total, and divides by it if it is finite.
double Normalize(LogWeights& log_weights) {
  const double log_total = LogSum(log_weights);
  if (std::isinf(log_total)) return log_total;
  for (double& log_weight : log_weights) log_weight -= log_total;
  return log_total;
}

// The weights that `list`, a subsequence of the candidates, gives to each candidate.
LogWeights Spread(const StringList& list, const StringList& candidates) {
  LogWeights spread(candidates.size(), kLogZero);
  for (size_t i = 0, next = 0; i < candidates.size() && next < list.size(); ++i) {
    if (candidates.strings[i] == list.strings[next]) spread[i] = list.log_weights[next++];
  }
  return spread;
}

double LargestChange(const LogWeights& before, const LogWeights& after) {
  double largest = 0;
  for (size_t i = 0; i < before.size(); ++i) {
    largest = std::max(largest, std::abs(std::exp(before[i]) - std::exp(after[i])));
  }
  return largest;
}

bool SameUpToRounding(double a, double b) { return a == b || std::abs(a - b) < kRounding; }

// Returns the change.
double UpdateBelief(Product& product) {
  const StringList& candidates = *product.candidates;
  LogWeights log_probs =
      ProductWithout(product, product.messages.size()).value_or(LogWeights(candidates.size()));
  product.log_total = Normalize(log_probs);
  for (const auto [scores, log_constant, exponent] : product.messages) {
    if (!scores) product.log_total = LogTimes(product.log_total, exponent * log_constant);
  }
  const SharedList previous = std::move(product.belief);
  if (std::isinf(product.log_total)) return previous ? 1 : 0;
  product.belief = std::make_shared<StringList>(StringList{candidates.strings, log_probs});
  return previous ? LargestChange(Spread(*previous, candidates), log_probs) : 1;
}

// Returns the change.
double UpdateReply(const Product& product, const ProductOptions& options, Reply& reply) {
  const StringList& candidates = *product.candidates;
  LogWeights log_probs = ProductWithout(product, reply.edge).value_or(LogWeights());
  // Either the receiver rules out a string of infinite weight, or the belief diverges and says so.
  std::replace(log_probs.begin(), log_probs.end(), kInfinity, kLogZero);
  if (Normalize(log_probs) == kLogZero) return std::exchange(reply.message, nullptr) ? 1 : 0;

  const LogWeights previous = reply.message ? Spread(*reply.message, candidates) : LogWeights();
  if (options.damping > 0) {
    const double log_old = std::log(options.damping), log_new = std::log1p(-options.damping);
    for (size_t i = 0; i < previous.size(); ++i) {
      log_probs[i] = LogAdd(log_old + previous[i], log_new + log_probs[i]);
    }
  }
  const double floor =
      std::min(std::log(options.beam), *std::max_element(log_probs.begin(), log_probs.end()));
  for (double& log_prob : log_probs) log_prob = log_prob < floor ? kLogZero : log_prob;
  if (std::equal(previous.begin(), previous.end(), log_probs.begin(), log_probs.end(),
                 SameUpToRounding)) {
    return 0;
  }
  reply.message = std::make_shared<StringList>();
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (log_probs[i] != kLogZero) reply.message->Add(candidates.strings[i], log_probs[i]);
  }
  return previous.empty() ? 1 : LargestChange(previous, log_probs);
}

}  // namespace

void Multiply(Product& product, const ProductOptions& options) {
  product.residual = UpdateBelief(product);
  for (Reply& reply : product.replies) {
    product.residual = std::max(product.residual, UpdateReply(product, options, reply));
  }
}

}  // namespace stringbp
