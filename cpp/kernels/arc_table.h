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

  // To build it: add each row's arcs and end the row; then finish.
  void Reserve(size_t rows, size_t arcs) {
    rows_.reserve(rows);
    outs_.reserve(arcs);
  }
  void Add(Out out) { Append(outs_, out); }
  void EndRow();
  void Finish();

  const Limits& limits() const { return limits_; }
  const Gist* gists() const { return gists_.data(); }
  size_t bytes() const;

  template <class Visit>
  void ForSilent(int32_t state, Visit visit) const {
    for (uint32_t i = rows_[state].first_silent; i < rows_[state].first; ++i) visit(outs_[i]);
  }
  template <class Visit>
  void ForAllSymbols(int32_t state, Visit visit) const {
    for (uint32_t i = rows_[state].first; i < rows_[state].end; ++i) visit(outs_[i]);
  }
  template <class Visit>
  void ForSymbol(int32_t state, int32_t symbol, Visit visit) const {
    const Row& row = rows_[state];
    const Out* out = outs_.data() + row.first;
    if (row.first_symbol != 0) {
      const uint32_t offset = symbol - row.first_symbol;
      if (offset < row.end - row.first) visit(out[offset]);
      return;
    }
    const Out* const end = outs_.data() + row.end;
    out = std::partition_point(out, end, [&](const Out& arc) { return arc.symbol < symbol; });
    for (; out != end && out->symbol == symbol; ++out) visit(*out);
  }

  // The matrix of rows [first, end), with one element for each pair of states. `scratch` needs a
  // place for each target.
  std::vector<Matrix::Element> Elements(int32_t first, int32_t end, Outputs outputs,
                                        std::vector<int32_t>& scratch) const;

  // Given bounds of at most 1 on what follows each target, bounds what follows each source, in two
  // parts. Any output may have `base`; one that starts with the top symbol may have `bonus` more.
  // Multiplies both by `factor`, adds to `bases`, and raises `bonuses` to the new ones.
  void AddBounds(const double* target_bounds, double factor, double* bases, double* bonuses) const;

 private:
  // Silent arcs, then the others in the order of their symbols.
  struct Row {
    uint32_t first_silent, first, end;
    int32_t first_symbol;  // If the symbols are consecutive and distinct; otherwise 0.
  };
  // The sums over a row's silent arcs and top arcs, and the largest sum for any other symbol.
  // Each weight is multiplied by its target's bound, if there are bounds.
  Gist Sums(const Row& row, const double* target_bounds) const;

  Limits limits_;
  std::vector<Row> rows_;
  std::vector<Out> outs_;
  std::vector<Gist> gists_;
};

}  // namespace stringbp
