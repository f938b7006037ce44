// The arcs that leave some states on one input symbol.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/append.h"
#include "base/log_math.h"
#include "kernels/matrix.h"

namespace stringbp {

// How to combine the paths that differ only in their output.
enum Outputs {
  kSum,   // For the total weight of all outputs.
  kBest,  // For a bound on the weight of any one output.
};

// It has a row for each source state. Targets are places in a vector that the caller knows.
class ArcTable {
 public:
  struct Out {
    int32_t symbol, target;  // A *silent* arc has symbol 0.
    double weight;
  };

  // Bounds on any row's summed weight for one output symbol, which spare most look-ups. Usually one
  // symbol, the copy of the input, far outweighs the others.
  struct Limits {
    int32_t top_symbol = 0;
    double top = 0, other = 0, silent = 0;

    double For(int32_t symbol) const { return symbol == top_symbol ? top : other; }
  };

  // The gist of one row, small enough to stay in the cache when the arcs do not.
  struct Gist {
    double silent = 0, top = 0;  // The weights of its only silent arc and its only top arc.
    double other = 0;            // The most for another symbol; infinite if "only" does not hold.
    int32_t silent_target = 0, top_target = 0;

    bool is_complete() const { return other != kInfinity; }
  };

  // The arcs of one state: silent ones, then the others in the order of their symbols. It does not
  // own them, so tables can share a row.
  struct Row {
    Row() = default;
    // Sorts the arcs, and merges parallel ones.
    Row(Out* arcs, size_t count);

    const Out* outs = nullptr;
    uint32_t num_silent = 0, size = 0;
    int32_t first_symbol = 0;  // If the symbols are consecutive and distinct; otherwise 0.
    int32_t best_symbol = 0;
    double best = 0, second = 0;  // The largest sums for one symbol.

    // Starts to fetch the arc that ForSymbol will read, if the symbols are consecutive.
    void Prefetch(int32_t symbol) const {
      __builtin_prefetch(outs + std::min(num_silent + (symbol - first_symbol), size));
    }
    void PrefetchAll() const {
      for (uint32_t i = 0; i < size; i += 64 / sizeof(Out)) __builtin_prefetch(outs + i);
    }
    template <class Visit>
    void ForAllSymbols(Visit visit) const {
      std::for_each(outs + num_silent, outs + size, visit);
    }
    template <class Visit>
    void ForSymbol(int32_t symbol, Visit visit) const {
      const Out* out = outs + num_silent;
      if (first_symbol != 0) {
        const uint32_t offset = symbol - first_symbol;
        if (offset < size - num_silent) visit(out[offset]);
        return;
      }
      const Out* const end = outs + size;
      out = std::partition_point(out, end, [&](const Out& arc) { return arc.symbol < symbol; });
      for (; out != end && out->symbol == symbol; ++out) visit(*out);
    }
  };

  ArcTable() = default;
  explicit ArcTable(std::vector<Row> rows);

  const Limits& limits() const { return limits_; }
  const Gist* gists() const { return gists_.data(); }
  const Row* rows() const { return rows_.data(); }
  size_t bytes() const { return rows_.size() * (sizeof(Row) + sizeof(Gist)); }

  template <class Visit>
  void ForSilent(int32_t state, Visit visit) const {
    const Row& row = rows_[state];
    std::for_each(row.outs, row.outs + row.num_silent, visit);
  }
  template <class Visit>
  void ForSymbol(int32_t state, int32_t symbol, Visit visit) const {
    rows_[state].ForSymbol(symbol, visit);
  }

  // The matrix of rows [first, end), with one element for each pair of states. `scratch` needs a
  // place for each target.
  std::vector<Matrix::Element> Elements(int32_t first, int32_t end, Outputs outputs,
                                        std::vector<int32_t>& scratch) const;

  // y += factor * M x, where M sums over outputs. A Matrix is quicker, once it has been made.
  void AddProduct(const double* x, double factor, double* y) const;

  // Given bounds of at most 1 on what follows each target, bounds what follows each source, in two
  // parts. Any output may have `base`; one that starts with the top symbol may have `bonus` more.
  // Multiplies both by `factor`, adds to `bases`, and raises `bonuses` to the new ones.
  void AddBounds(const double* target_bounds, double factor, double* bases, double* bonuses) const;

 private:
  // The sums over a row's silent arcs and top arcs, and the largest sum for any other symbol.
  // Each weight is multiplied by its target's bound.
  Gist Sums(const Row& row, const double* target_bounds) const;

  Limits limits_;
  std::vector<Row> rows_;
  std::vector<Gist> gists_;
};

}  // namespace stringbp
