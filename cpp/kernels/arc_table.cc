#include "kernels/arc_table.h"

#include <functional>
#include <tuple>

namespace stringbp {
namespace {

using Out = ArcTable::Out;

// Calls visit(symbol, sum) for each symbol of sorted arcs, with the sum of its arcs' values.
template <class Value, class Visit>
void ForSums(const Out* out, const Out* end, Value value, Visit visit) {
  while (out != end) {
    const int32_t symbol = out->symbol;
    double sum = 0;
    for (; out != end && out->symbol == symbol; ++out) sum += value(*out);
    visit(symbol, sum);
  }
}

}  // namespace

ArcTable::Row::Row(Out* arcs, size_t count) : outs(arcs) {
  const auto before = [](const Out& a, const Out& b) {
    return std::tie(a.symbol, a.target) < std::tie(b.symbol, b.target);
  };
  Out* end = arcs + count;
  if (std::adjacent_find(arcs, end, std::not_fn(before)) != end) {
    std::stable_sort(arcs, end, before);
    Out* last = arcs;
    for (const Out* out = arcs + 1; out != end; ++out) {
      if (before(*last, *out)) {
        *++last = *out;
      } else {
        last->weight += out->weight;
      }
    }
    end = last + 1;
  }
  size = end - arcs;
  while (num_silent < size && arcs[num_silent].symbol == 0) ++num_silent;
  uint32_t num_symbols = 0;
  double most = 0, next_most = 0;
  ForSums(
      arcs + num_silent, end, [](const Out& out) { return out.weight; },
      [&](int32_t symbol, double sum) {
        ++num_symbols;
        best_symbol = sum > most ? symbol : best_symbol;
        next_most = std::max(next_most, std::min(most, sum));
        most = std::max(most, sum);
      });
  best = most, second = next_most;
  if (num_symbols > 0 && num_symbols == size - num_silent &&
      uint32_t(end[-1].symbol - arcs[num_silent].symbol) + 1 == num_symbols) {
    first_symbol = arcs[num_silent].symbol;
  }
}

ArcTable::ArcTable(std::vector<Row> rows) : rows_(std::move(rows)), gists_(rows_.size()) {
  double heaviest = 0;
  for (const Row& row : rows_) {
    if (row.best > heaviest) heaviest = row.best, limits_.top_symbol = row.best_symbol;
  }
  for (size_t state = 0; state < rows_.size(); ++state) {
    const Row& row = rows_[state];
    Gist& gist = gists_[state];
    int num_top = 0;
    ForSilent(state,
              [&](const Out& out) { gist.silent += out.weight, gist.silent_target = out.target; });
    ForSymbol(state, limits_.top_symbol, [&](const Out& out) {
      gist.top += out.weight, gist.top_target = out.target, ++num_top;
    });
    gist.other = row.best_symbol == limits_.top_symbol ? row.second : row.best;
    limits_.silent = std::max(limits_.silent, gist.silent);
    limits_.top = std::max(limits_.top, gist.top);
    limits_.other = std::max(limits_.other, gist.other);
    if (row.num_silent > 1 || num_top > 1) gist.other = kInfinity;
  }
}

ArcTable::Gist ArcTable::Sums(const Row& row, const double* target_bounds) const {
  Gist sums;
  ForSums(
      row.outs, row.outs + row.size,
      [&](const Out& out) { return out.weight * target_bounds[out.target]; },
      [&](int32_t symbol, double sum) {
        double& slot = symbol == 0                    ? sums.silent
                       : symbol == limits_.top_symbol ? sums.top
                                                      : sums.other;
        slot = std::max(slot, sum);
      });
  return sums;
}

std::vector<Matrix::Element> ArcTable::Elements(int32_t first, int32_t end, Outputs outputs,
                                                std::vector<int32_t>& scratch) const {
  std::vector<Matrix::Element> elements;
  size_t num_arcs = 0;
  for (int32_t state = first; state < end; ++state) num_arcs += rows_[state].size;
  elements.reserve(num_arcs);
  for (int32_t state = first; state < end; ++state) {
    const size_t row_start = elements.size();
    const auto add = [&](const Out& out) {
      const size_t place = scratch[out.target];
      if (place < row_start || place >= elements.size() || elements[place].column != out.target) {
        scratch[out.target] = elements.size();
        Append(elements, {state - first, out.target, out.weight});
      } else if (out.symbol == 0 || outputs == Outputs::kSum) {
        elements[place].value += out.weight;
      } else {
        elements[place].value = std::max(elements[place].value, out.weight);
      }
    };
    rows_[state].ForAllSymbols(add);
    ForSilent(state, add);
  }
  return elements;
}

void ArcTable::AddProduct(const double* x, double factor, double* y) const {
  for (const Row& row : rows_) {
    double sum = 0;
    for (uint32_t i = 0; i < row.size; ++i) sum += row.outs[i].weight * x[row.outs[i].target];
    *y++ += factor * sum;
  }
}

void ArcTable::AddBounds(const double* target_bounds, double factor, double* bases,
                         double* bonuses) const {
  for (size_t state = 0; state < gists_.size(); ++state) {
    Gist sums = gists_[state];
    sums.silent *= target_bounds[sums.silent_target];
    sums.top *= target_bounds[sums.top_target];
    // Only where another symbol might win is it worth knowing how much it really weighs.
    if (sums.top < sums.other) sums = Sums(rows_[state], target_bounds);
    bases[state] += factor * (sums.silent + sums.other);
    bonuses[state] = std::max(bonuses[state], factor * (sums.top - sums.other));
  }
}

}  // namespace stringbp
