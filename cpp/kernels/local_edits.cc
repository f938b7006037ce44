#include "kernels/local_edits.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/parallel.h"
#include "base/random.h"

namespace stringbp {
namespace {

constexpr double kEditRate = 0.04;  // Of each kind of edit, before training.
// How many observations a context needs to count as much as the smaller contexts within it.
constexpr double kSymbolStrength = 3, kPairStrength = 0.5, kTripleStrength = 5;
constexpr double kLeastShare = 1e-4;  // Of a pair's alignments, for an edit to be counted.

uint64_t Context(int shape, Symbol before, Symbol here, Symbol after) {
  return Scramble(Scramble(uint64_t(before) << 32 | here) + (uint64_t(after) << 2 | shape));
}

}  // namespace

// The grid of one pair. Cell (i, j) has read i symbols and written j; row |input| + 1 has stopped.
class LocalEditModel::Alignments {
 public:
  Alignments(const LocalEditModel& model, StringView input, StringView output)
      : output_(output), width_(output.size() + 1), cells_((input.size() + 2) * width_) {
    cells_[0].forward = 1;
    for (size_t i = 0; i <= input.size(); ++i) {
      const Symbol before = i > 0 ? input[i - 1] : kEpsilon;
      const Symbol here = i < input.size() ? input[i] : kEpsilon;
      const Symbol after = i + 1 < input.size() ? input[i + 1] : kEpsilon;
      const Contexts& contexts = contexts_.emplace_back(
          Contexts{Context(0, 0, here, 0), Context(1, before, here, 0), Context(2, 0, here, after),
                   Context(3, before, here, after)});
      const auto probability = [&](Edit edit) {
        const double alone = model.Probability(here, edit);
        const double left = model.Smoothed(contexts[1], edit, alone, kPairStrength);
        const double right = model.Smoothed(contexts[2], edit, alone, kPairStrength);
        return model.Smoothed(contexts[3], edit, (left + right) / 2, kTripleStrength);
      };
      const double erase = probability({kReplace, kEpsilon});
      Cell *row = &cells_[i * width_], *below = row + width_;
      for (size_t j = 0; j < width_; ++j) {
        below[j].forward += row[j].forward * (row[j].erase = erase);
        if (j == output.size()) break;
        row[j + 1].forward += row[j].forward * (row[j].insert = probability({kInsert, output[j]}));
        if (here != kEpsilon) row[j].replace = probability({kReplace, output[j]});
        below[j + 1].forward += row[j].forward * row[j].replace;
      }
      double scale = 0;  // Each row is divided by its total, so that long strings do not underflow.
      for (size_t j = 0; j < width_; ++j) scale += below[j].forward;
      for (size_t j = 0; j < width_; ++j) {
        for (double* weight : {&below[j].forward, &row[j].erase, &row[j].replace}) *weight /= scale;
      }
      log_scale_ += std::log(scale);
    }
  }

  double LogTotal() const { return log_scale_ + std::log(cells_.back().forward); }

  // Adds the expected number of each edit in each of its contexts, times `weight`.
  void AddCounts(double weight, LocalEditModel& model) {
    if (!std::isnormal(cells_.back().forward)) return;
    cells_.back().backward = 1 / cells_.back().forward;
    for (size_t i = contexts_.size(); i-- > 0;) {
      for (size_t j = width_; j-- > 0;) {
        Cell* cell = &cells_[i * width_ + j];
        const auto take = [&](Edit edit, double probability, const Cell& target) {
          cell->backward += probability * target.backward;
          const double share = cell->forward * probability * target.backward;
          if (share < kLeastShare) return;
          for (const uint64_t context : contexts_[i]) model.AddCount(context, edit, weight * share);
        };
        take({kReplace, kEpsilon}, cell->erase, cell[width_]);
        if (j == output_.size()) continue;
        take({kInsert, output_[j]}, cell->insert, cell[1]);
        take({kReplace, output_[j]}, cell->replace, cell[width_ + 1]);
      }
    }
  }

 private:
  struct Cell {
    double erase, insert, replace;  // The probabilities of the ways out.
    double forward, backward;
  };

  StringView output_;
  size_t width_;
  std::vector<Cell> cells_;
  std::vector<Contexts> contexts_;  // For each row.
  double log_scale_ = 0;
};

LocalEditModel::LocalEditModel(String inputs, String outputs)
    : inputs_(std::move(inputs)), outputs_(std::move(outputs)) {
  std::sort(outputs_.begin(), outputs_.end());
}

LocalEditModel LocalEditModel::Refit(const std::vector<String>& inputs,
                                     const std::vector<String>& outputs,
                                     const std::vector<double>& weights) const {
  LocalEditModel refitted(inputs_, outputs_);
  for (size_t i = 0; i < inputs.size(); ++i) {
    CheckInterrupt();
    Alignments(*this, inputs[i], outputs.at(i)).AddCounts(weights.at(i), refitted);
  }
  return refitted;
}

double LocalEditModel::LogProbability(StringView input, StringView output) const {
  return Alignments(*this, input, output).LogTotal();
}

Machine LocalEditModel::WithoutContext() const {
  Machine machine{{}, {0.0}, 0};
  const auto add = [&](Symbol input, Symbol output, double probability) {
    if (input || output) machine.arcs.push_back({0, 0, input, output, std::log(probability)});
  };
  const String inputs = inputs_ + kEpsilon;
  for (const Symbol output : outputs_ + kEpsilon) {
    CheckGrowth(machine);
    for (const Symbol input : inputs_) add(input, output, Probability(input, {kReplace, output}));
    double inserted = 0, total = 0;
    for (const Symbol input : inputs) {
      const double count = Count(Context(0, 0, input, 0)) + kSymbolStrength;
      inserted += count * Probability(input, {kInsert, output});
      total += count;
    }
    add(kEpsilon, output, inserted / total);
  }
  return machine;
}

double LocalEditModel::Count(uint64_t key) const {
  const uint32_t* place = places_.Get(key);
  return place ? counts_[*place] : 0;
}

// A context's total is at its own hash, and its edits are at the numbers that follow.
void LocalEditModel::AddCount(uint64_t context, Edit edit, double count) {
  for (const uint64_t key : {context, context + 1 + 2 * uint64_t(edit.symbol) + edit.kind}) {
    const uint32_t place = places_.Insert(key, counts_.size());
    if (place == counts_.size()) counts_.push_back(0);
    counts_[place] += count;
  }
}

double LocalEditModel::Smoothed(uint64_t context, Edit edit, double prior, double strength) const {
  const double count = Count(context + 1 + 2 * uint64_t(edit.symbol) + edit.kind);
  return (count + strength * prior) / (Count(context) + strength);
}

double LocalEditModel::Probability(Symbol here, Edit edit) const {
  const double any = 1.0 / std::max<size_t>(outputs_.size(), 1);
  double prior = kEditRate * any;
  if (edit.kind == kReplace && edit.symbol == kEpsilon) {
    prior = here == kEpsilon ? 1 - kEditRate : kEditRate;
  } else if (edit.kind == kReplace) {
    // What would have gone to copying a symbol that no output has is spread over all that they do.
    const bool can_copy = std::binary_search(outputs_.begin(), outputs_.end(), here);
    prior += (1 - 3 * kEditRate) * (can_copy ? edit.symbol == here : any);
  }
  return Smoothed(Context(0, 0, here, 0), edit, prior, kSymbolStrength);
}

}  // namespace stringbp
