#include "kernels/arc_table.h"

#include <tuple>

namespace stringbp {

void ArcTable::EndRow() {
  const uint32_t first = rows_.empty() ? 0 : rows_.back().end;
  const auto before = [](const Out& a, const Out& b) {
    return std::tie(a.symbol, a.target) < std::tie(b.symbol, b.target);
  };
  if (!std::is_sorted(outs_.begin() + first, outs_.end(), before)) {
    std::stable_sort(outs_.begin() + first, outs_.end(), before);
  }
  Row row{first, first, first, 0};
  bool consecutive = true;
  for (size_t i = first; i < outs_.size(); ++i) {
    const Out out = outs_[i];
    if (row.end > first && !before(outs_[row.end - 1], out)) {
      outs_[row.end - 1].weight += out.weight;
      continue;
    }
    if (row.end > row.first) consecutive &= out.symbol == outs_[row.end - 1].symbol + 1;
    outs_[row.end++] = out;
    if (out.symbol == 0) row.first = row.end;
  }
  outs_.resize(row.end);
  if (consecutive && row.end > row.first) row.first_symbol = outs_[row.first].symbol;
  rows_.push_back(row);
}

ArcTable::Gist ArcTable::Sums(const Row& row, const double* target_bounds) const {
  Gist sums;
  for (uint32_t i = row.first_silent; i < row.end;) {
    const int32_t symbol = outs_[i].symbol;
    double sum = 0;
    for (; i < row.end && outs_[i].symbol == symbol; ++i) {
      sum += outs_[i].weight * (target_bounds ? target_bounds[outs_[i].target] : 1);
    }
    double& slot = symbol == 0 ? sums.silent : symbol == limits_.top_symbol ? sums.top : sums.other;
    slot = std::max(slot, sum);
  }
  return sums;
}

void ArcTable::Finish() {
  double heaviest = 0;
  for (const Out& out : outs_) {
    if (out.symbol == 0 || out.weight <= heaviest) continue;
    heaviest = out.weight;
    limits_.top_symbol = out.symbol;
  }
  gists_.reserve(rows_.size());
  for (size_t state = 0; state < rows_.size(); ++state) {
    Gist& gist = gists_.emplace_back(Sums(rows_[state], nullptr));
    limits_.silent = std::max(limits_.silent, gist.silent);
    limits_.top = std::max(limits_.top, gist.top);
    limits_.other = std::max(limits_.other, gist.other);
    int num_silent = 0, num_top = 0;
    ForSilent(state, [&](const Out& out) { gist.silent_target = out.target, ++num_silent; });
    ForSymbol(state, limits_.top_symbol,
              [&](const Out& out) { gist.top_target = out.target, ++num_top; });
    if (num_silent > 1 || num_top > 1) gist.other = kInfinity;
  }
}

size_t ArcTable::bytes() const {
  return rows_.size() * (sizeof(Row) + sizeof(Gist)) + outs_.size() * sizeof(Out);
}

std::vector<Matrix::Element> ArcTable::Elements(int32_t first, int32_t end, Outputs outputs,
                                                std::vector<int32_t>& scratch) const {
  std::vector<Matrix::Element> elements;
  elements.reserve(rows_[end - 1].end - rows_[first].first_silent);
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
    ForAllSymbols(state, add);
    ForSilent(state, add);
  }
  return elements;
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
