// A weighted set of strings, read one symbol at a time.
//
// The k-best search and the scorer see only this interface. Behind it is an explicit acceptor, a
// list of strings fed through a transducer without building the composition, or an edit lattice.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "automata/index.h"
#include "base/append.h"

namespace stringbp {

// A cell of the lattice, with the summed weight of the paths that reach it by some prefix.
struct Entry {
  int32_t node, state;
  double weight;
};

using Arena = std::vector<Entry>;

// All the cells that one prefix reaches. Only the lattice that made it can read the entries.
struct Frontier {
  const Arena* arena;
  size_t first, last;
  double log_scale;
  double log_dropped;  // Bounds the promise of each entry left out, here or for a shorter prefix.

  const Entry* begin() const { return arena->data() + first; }
  const Entry* end() const { return arena->data() + last; }
  bool empty() const { return first == last; }
};

// Which entries to leave out. An entry's *promise* is its weight times a bound on the weight of any
// one way to finish the string, so it is the most that the entry can add to any string.
struct Cut {
  double log_floor = kLogZero;  // Those that promise less than this,
  double ratio = 0;             // and less than this share of the best promise in the frontier.
};

// A symbol that can follow a prefix, with a bound on the weight of any string that goes on so.
struct Extension {
  int32_t prefix, symbol;
  double log_bound;
};

// Holds scratch space, so each thread needs its own. It numbers its symbols from 1.
class Lattice {
 public:
  virtual ~Lattice() = default;

  // A label's number, or SymbolIndex::kUnknown if no string has it; and the inverse.
  virtual int32_t Find(Symbol label) const = 0;
  virtual Symbol Label(int32_t symbol) const = 0;

  // No string weighs more. If this is +inf, promises mean nothing: use no Cut, and do not Extend.
  virtual double LogBound() const = 0;

  // These append the new entries to `arena`, which must not be the one that holds `from`.
  virtual Frontier Start(Cut cut, Arena& arena) = 0;
  virtual Frontier Advance(const Frontier& from, int32_t symbol, Cut cut, Arena& arena) = 0;

  // The weight of the prefix as a whole string.
  virtual double LogFinal(const Frontier& frontier) const = 0;

  // Appends, in the order of their symbols, the extensions whose bound reaches the threshold.
  // Returns a bound for the others.
  virtual double Extend(const Frontier& frontier, int32_t prefix, double log_threshold,
                        std::vector<Extension>& extensions) = 0;
};

// Adds up promises by next symbol, for Lattice::Extend.
class Tally {
 public:
  explicit Tally(size_t num_symbols) : sums_(num_symbols) {}

  void Add(int32_t symbol, double promise) {
    if (sums_[symbol] == 0 && promise > 0) touched_.push_back(symbol);
    sums_[symbol] += promise;
  }

  // Does what Lattice::Extend does, and clears the tally. Promises are in units of exp(log_scale),
  // and any symbol may have `slack` more than was added. The slack is below the threshold.
  double Drain(double threshold, double slack, double log_scale, int32_t prefix,
               std::vector<Extension>& extensions) {
    const size_t first = extensions.size();
    double left_out = slack;
    for (const int32_t symbol : touched_) {
      const double bound = std::exchange(sums_[symbol], 0) + slack;
      if (bound >= threshold) {
        Append(extensions, {prefix, symbol, std::log(bound) + log_scale});
      } else {
        left_out = std::max(left_out, bound);
      }
    }
    touched_.clear();
    if (extensions.size() > first + 1)
      std::sort(extensions.begin() + first, extensions.end(),
                [](const Extension& a, const Extension& b) { return a.symbol < b.symbol; });
    return left_out > 0 ? std::log(left_out) + log_scale : kLogZero;
  }

 private:
  std::vector<double> sums_;
  std::vector<int32_t> touched_;
};

}  // namespace stringbp
