#include "tagging/emissions.h"

#include <numeric>

#include "base/errors.h"
#include "base/simd.h"

namespace stringbp::tagging {
namespace {

void Check(const Features& features, size_t width) {
  const auto& [starts, outputs] = features;
  if (starts.empty() || starts[0] != 0 || !std::is_sorted(starts.begin(), starts.end()) ||
      size_t(starts.back()) != outputs.size() ||
      std::any_of(outputs.begin(), outputs.end(), [=](size_t output) { return output >= width; })) {
    throw InputError("the table of features is malformed");
  }
}

// Starts to load the whole row that comes some entries after this one.
STRINGBP_INLINE inline void PrefetchLaterRow(const Items& rows, size_t entry, const double* slots,
                                             size_t width) {
  constexpr size_t kEntriesAhead = 16, kMostVectors = 4;  // The processor follows a longer row.
  const double* row =
      slots + rows.attributes[std::min(entry + kEntriesAhead, rows.attributes.size() - 1)];
  for (size_t vector = 0; vector < kMostVectors; ++vector) {
    __builtin_prefetch(row + std::min(vector * kLanes, width - kLanes));
  }
}

}  // namespace

Emissions::Emissions(const Features& features, size_t outputs) : width_(PaddedWidth(outputs)) {
  Check(features, width_);
  const auto& starts = features.starts;
  slices_.resize(starts.size() - 1);
  const size_t fewest_for_row = std::max<size_t>(5, width_ / kLanes);
  size_t slots = 0;
  for (const bool whole : {true, false}) {  // Whole rows come first, which aligns them.
    for (size_t a = 0; a < slices_.size(); ++a) {
      const size_t count = starts[a + 1] - starts[a];
      if (whole != (count >= fewest_for_row)) continue;
      slices_[a] = {uint32_t(slots), uint32_t(whole ? width_ : count)};
      slots += slices_[a].size;
    }
  }
  if (slots > INT32_MAX) throw BudgetError("there are too many features; raise min_freq");
  weights_.resize(slots);
  outputs_.resize(slots);
  slot_of_.resize(features.outputs.size());
  for (size_t a = 0; a < slices_.size(); ++a) {
    for (int32_t feature = starts[a]; feature < starts[a + 1]; ++feature) {
      const uint16_t output = features.outputs[feature];
      slot_of_[feature] =
          slices_[a].first + (slices_[a].size == width_ ? output : feature - starts[a]);
      outputs_[slot_of_[feature]] = output;
    }
  }
}

void Emissions::SetWeights(const double* weights) {
  for (size_t feature = 0; feature < num_features(); ++feature) {
    weights_[slot_of_[feature]] = weights[feature];
  }
}

void Emissions::Place(const Items& items, size_t begin, size_t count, PlacedItems& placed) const {
  placed.rows.Clear();
  placed.cells.Clear();
  placed.places.clear();
  if (count * width_ > UINT32_MAX) throw BudgetError("a sequence is too long; split it");
  for (auto entry = items.starts[begin]; entry < items.starts[begin + count]; ++entry) {
    __builtin_prefetch(outputs_.data() + slices_[items.attributes[entry]].first);
  }
  for (size_t item = begin; item < begin + count; ++item) {
    for (auto entry = items.starts[item]; entry < items.starts[item + 1]; ++entry) {
      const auto [first, size] = slices_[items.attributes[entry]];
      if (size == width_) {
        placed.rows.Add(first, items.Value(entry));
      } else {
        for (size_t slot = first; slot < first + size; ++slot) {
          placed.cells.Add(slot, items.Value(entry));
          placed.places.push_back((item - begin) * width_ + outputs_[slot]);
        }
      }
    }
    placed.rows.Close();
    placed.cells.Close();
  }
}

STRINGBP_VECTORIZED void Emissions::AddScores(const PlacedItems& items, Rows& scores) const {
  const Items &rows = items.rows, &cells = items.cells;
  const double* weights = weights_.data();
  double* matrix = scores[0];
  for (size_t i = 0; i < items.places.size(); ++i) {
    matrix[items.places[i]] += cells.Value(i) * weights[cells.attributes[i]];
  }
  for (size_t item = 0; item < rows.size(); ++item) {
    const size_t begin = rows.starts[item];
    const auto row = [&](size_t i) STRINGBP_INLINE {
      PrefetchLaterRow(rows, begin + i, weights, width_);
      return weights + rows.attributes[begin + i];
    };
    FoldRows(
        rows.starts[item + 1] - begin, [&](size_t i) { return rows.Value(begin + i); }, row,
        kSumProduct, width_, scores[item]);
  }
}

STRINGBP_VECTORIZED void Emissions::AddCounts(const PlacedItems& items, Rows& posteriors,
                                              const SlotGrids& grids, double* slots) const {
  const Items &rows = items.rows, &cells = items.cells;
  double* matrix = posteriors[0];
  const size_t width = width_;
  // `term_for(items, entry)` turns a posterior into what it adds to that entry's slots.
  const auto add = [&](auto term_for) STRINGBP_INLINE {
    for (size_t i = 0; i < items.places.size(); ++i) {
      slots[cells.attributes[i]] += term_for(cells, i)(matrix[items.places[i]]);
    }
    for (size_t item = 0; item < rows.size(); ++item) {
      const double* row = matrix + item * width;
      for (size_t i = rows.starts[item], end = rows.starts[item + 1]; i < end; ++i) {
        PrefetchLaterRow(rows, i, slots, width);
        const auto term = term_for(rows, i);
        double* out = slots + rows.attributes[i];
        ForRow(width, [=](size_t j) { out[j] += term(row[j]); });
      }
    }
  };
  if (grids.each.empty()) {
    ForRow(rows.size() * width,
           [=, grid = grids.common](size_t j) { matrix[j] = grid(matrix[j]); });
    return add([](const Items&, size_t) { return [](double posterior) { return posterior; }; });
  }
  add([&](const Items& own, size_t entry) {
    const double value = own.Value(entry);
    const ExactGrid grid = grids.each[own.attributes[entry]];
    return [=](double posterior) { return grid(value * posterior); };
  });
}

void Emissions::ListSlots(const PlacedItems& items, size_t item, size_t output, float sign,
                          Items& slots) const {
  const Items &rows = items.rows, &cells = items.cells;
  for (auto i = rows.starts[item]; i < rows.starts[item + 1]; ++i) {
    slots.Add(rows.attributes[i] + output, sign * rows.Value(i));
  }
  for (auto i = cells.starts[item]; i < cells.starts[item + 1]; ++i) {
    if (items.places[i] != item * width_ + output) continue;
    slots.Add(cells.attributes[i], sign * cells.Value(i));
  }
}

SlotGrids Emissions::GridsFor(const Corpus& corpus) const {
  std::vector<double> bounds(slices_.size());
  bool has_values = false;
  for (const Items* items : {corpus.tokens.get(), corpus.spans.get()}) {
    for (size_t entry = 0; items && entry < items->attributes.size(); ++entry) {
      bounds[items->attributes[entry]] += std::abs(items->Value(entry));
    }
    has_values |= items && !items->values.empty();
  }
  SlotGrids grids{ExactGrid(std::accumulate(bounds.begin(), bounds.end(), 0.0, kLarger)), {}};
  grids.each.resize(has_values ? num_slots() : 0);
  for (size_t a = 0; has_values && a < slices_.size(); ++a) {
    std::fill_n(grids.each.begin() + slices_[a].first, slices_[a].size, ExactGrid(bounds[a]));
  }
  return grids;
}

}  // namespace stringbp::tagging
