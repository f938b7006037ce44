// The features that pair an attribute with an output.
#pragma once

#include <cstdint>
#include <vector>

#include "base/vectors.h"
#include "tagging/corpus.h"

namespace stringbp::tagging {

// Attribute a has the features from starts[a] up to starts[a + 1], each with its own output.
struct Features {
  std::vector<int32_t> starts;
  std::vector<uint16_t> outputs;
};

// Items whose attributes are replaced by the slots of their weights, so that scoring them takes no
// look-ups and few branches.
struct PlacedItems {
  Items rows;                    // The first slot of each whole row.
  Items cells;                   // Each other slot.
  std::vector<uint32_t> places;  // Where each cell belongs, in a matrix with a row for each item.
};

// The grids that make the sums in slots exact: one for all, if all the values are 1.
struct SlotGrids {
  ExactGrid common;
  std::vector<ExactGrid> each;
};

// Weights live in slots. An attribute with many features gets a whole padded row of them, which
// vector instructions add at once; any other gets one for each feature.
class Emissions {
 public:
  Emissions(const Features& features, size_t outputs);

  size_t num_features() const { return slot_of_.size(); }
  size_t num_slots() const { return weights_.size(); }
  size_t SlotOf(size_t feature) const { return slot_of_[feature]; }

  void SetWeights(const double* weights);

  void Place(const Items& items, size_t begin, size_t count, PlacedItems& placed) const;

  // Adds each item's scores to its row.
  void AddScores(const PlacedItems& items, Rows& scores) const;

  // The transpose: adds each row, times its item's values, to the item's slots. It may round the
  // rows.
  void AddCounts(const PlacedItems& items, Rows& posteriors, const SlotGrids& grids,
                 double* slots) const;

  // Adds the slots that pair one item with one output to `slots`, with its values times `sign`.
  void ListSlots(const PlacedItems& items, size_t item, size_t output, float sign,
                 Items& slots) const;

  // For sums over all of a corpus's items, whose posteriors are between -1 and 1.
  SlotGrids GridsFor(const Corpus& corpus) const;

 private:
  struct Slice {
    uint32_t first, size;
  };

  size_t width_;
  std::vector<Slice> slices_;
  std::vector<uint32_t> slot_of_;
  std::vector<uint16_t> outputs_;  // For each slot.
  Doubles weights_;
};

}  // namespace stringbp::tagging
