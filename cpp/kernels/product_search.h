// The heaviest strings of a product of messages, which need be among the best of none of them.
#pragma once

#include <vector>

#include "base/strings.h"
#include "kernels/lattice.h"

namespace stringbp {

// One message of a product: (lattice(x) / exp(log_discount * |x|)) ^ exponent.
struct ProductTerm {
  Lattice* lattice;
  double exponent = 1;
  // Already in the lattice's weights, once for each symbol. A message that is nearly flat over
  // strings of many lengths has bounds that say nothing of a prefix. Discounted by the size of the
  // alphabet, they estimate its mean over the ways to finish the prefix, which does.
  double log_discount = 0;
};

struct ProductBest {
  StringList strings;  // Best first. `proven_best` is false if the beam had no room for a rival.
  bool is_complete;    // Whether all other strings have weight 0.
};

// Up to k strings that weigh at least `cutoff` times the best, by a beam search over prefixes that
// steps all the lattices together and never builds their intersection. A lattice without a bound
// rules prefixes out and weighs whole strings, but does not steer; if all lack one, nothing is
// found. The time is linear in the number of terms.
ProductBest BestOfProduct(const std::vector<ProductTerm>& terms, size_t k, double cutoff);

}  // namespace stringbp
