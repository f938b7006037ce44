#include "lists/product.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/errors.h"
#include "base/log_math.h"

namespace stringbp {
namespace {

using LogWeights = std::vector<double>;

constexpr double kRounding = 1e-12;

// A product of some messages, up to a factor. It is empty if they are all constant.
void MultiplyBy(LogWeights& log_weights, const ScoredMessage& message, size_t count) {
  const auto [scores, log_constant, exponent] = message;
  if (!scores && log_constant != kLogZero) return;
  log_weights.resize(count);
  for (size_t i = 0; i < count; ++i) {
    const double score = scores ? scores[i] : log_constant;
    if (std::isnan(score)) throw InputError("a factor gave a score that is not a number");
    log_weights[i] = LogTimes(log_weights[i], exponent * score);
  }
}

// For each reply, the product of all the messages but its own; and last, the product of all.
std::vector<LogWeights> Products(const Product& product) {
  const size_t count = product.candidates->size(), num_replies = product.replies.size();
  std::vector<LogWeights> products(num_replies + 1);
  for (size_t edge = 0, reply = 0; edge < product.messages.size(); ++edge) {
    if (reply < num_replies && product.replies[reply].edge == edge) {
      products[reply++] = products.back();
    }
    MultiplyBy(products.back(), product.messages[edge], count);
  }
  LogWeights later;
  for (size_t edge = product.messages.size(), reply = num_replies; reply > 0;) {
    if (product.replies[reply - 1].edge == --edge) {
      MultiplyBy(products[--reply], {later.empty() ? nullptr : later.data(), 0, 1}, count);
    }
    MultiplyBy(later, product.messages[edge], count);
  }
  return products;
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
double UpdateBelief(Product& product, LogWeights log_probs) {
  const StringList& candidates = *product.candidates;
  log_probs.resize(candidates.size());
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
double UpdateReply(const StringList& candidates, LogWeights log_probs,
                   const ProductOptions& options, Reply& reply) {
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
  std::vector<LogWeights> products = Products(product);
  product.residual = UpdateBelief(product, std::move(products.back()));
  for (size_t i = 0; i < product.replies.size(); ++i) {
    const double change =
        UpdateReply(*product.candidates, std::move(products[i]), options, product.replies[i]);
    product.residual = std::max(product.residual, change);
  }
}

}  // namespace stringbp
