// What a variable does in pruned belief propagation: it multiplies the scored messages.
#pragma once

#include <vector>

#include "lists/lists.h"

namespace stringbp {

// A factor's message, scored on the candidates.
struct ScoredMessage {
  const double* log_weights;  // One for each candidate, or null if the message is constant.
  double log_constant;
  double exponent;
};

// A variable's message to the factor that sent messages[edge].
struct Reply {
  size_t edge;
  SharedList message;  // Normalized, in the order of the candidates. Null is the constant 1.
};

struct ProductOptions {
  double beam = 0;     // A reply drops the strings that have less than this share of its mass.
  double damping = 0;  // The share of the previous reply in the new one.
};

struct Product {
  SharedList candidates;
  std::vector<ScoredMessage> messages;

  // Multiply replaces these, but keeps a reply that is the same as before up to rounding.
  SharedList belief;  // Normalized, over all the candidates. Null unless log_total is finite.
  std::vector<Reply> replies;

  double log_total = 0;  // Of the product, before it is normalized.
  double residual = 0;   // The largest change of a probability in the belief or a reply.
};

// Takes time linear in candidates * messages. The replies must be in the order of their edges. One
// that would be empty becomes the constant 1, so that a variable which fails does not fail its
// neighbours.
void Multiply(Product& product, const ProductOptions& options);

}  // namespace stringbp
