#include "kernels/local_edits.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/parallel.h"
#include "base/random.h"

namespace stringbp {
namespace {

constexpr double kEditRate = 0.04;  // Of each kind of edit, before training.
// The pseudo-counts that smooth a symbol towards the untrained model, and a symbol with its
// neighbour towards the symbol alone.
constexpr double kSymbolSmoothing = 10, kNeighbourSmoothing = 0.2;
// The share that ignores the neighbours. Without it an irregular edit is far less likely in a
// common context than in an unseen one, and EM prefers inputs with strange contexts.
constexpr double kAloneShare = 0.1;
constexpr double kMostDeletions = 0.5;  // Summed over the input symbols, in WithoutContext.
constexpr double kLeastShare = 1e-4;    // Of a pair's alignments, for an edit to be counted.
constexpr LocalEdit kErase = {false, kEpsilon};

enum Shape { kAlone, kWithLeft, kWithRight };
using Contexts = std::array<uint64_t, 3>;  // By shape.

// Epsilon stands for what lies past an end of the input.
uint64_t Context(Shape shape, Symbol here, Symbol beside = kEpsilon) {
  return Scramble(Scramble(uint64_t(beside) << 32 | here) + shape);
}

uint64_t Key(uint64_t context, LocalEdit edit) {
  return context + 2 * uint64_t(edit.symbol) + edit.inserts;
}

}  // namespace

void EditCounts::Add(const Entry& entry) {
  const uint32_t context = context_places_.Insert(entry.context, totals_.size());
  if (context == totals_.size()) totals_.push_back(0);
  if (context == members_.size()) members_.emplace_back();
  totals_[context] += entry.count;
  const uint32_t place = entry_places_.Insert(Key(entry.context, entry.edit), entries_.size());
  if (place < entries_.size()) {
    entries_[place].count += entry.count;
  } else {
    entries_.push_back(entry);
    members_[context].push_back(place);
  }
}

void EditCounts::Clear() {
  entry_places_.Clear();
  context_places_.Clear();
  entries_.clear();
  totals_.clear();
  for (auto& places : members_) places.clear();
}

double EditCounts::Count(uint64_t context, LocalEdit edit) const {
  const uint32_t* place = entry_places_.Get(Key(context, edit));
  return place ? entries_[*place].count : 0;
}

double EditCounts::Total(uint64_t context) const {
  const uint32_t* place = context_places_.Get(context);
  return place ? totals_[*place] : 0;
}

const std::vector<uint32_t>& EditCounts::PlacesIn(uint64_t context) const {
  static const std::vector<uint32_t> kNone;
  const uint32_t* place = context_places_.Get(context);
  return place ? members_[*place] : kNone;
}

// The model without the counts of one output. It remembers the probabilities that it has computed.
class LocalEditModel::View {
 public:
  explicit View(const LocalEditModel& model) : model_(model) {}

  void LeaveOut(const String& output) {
    output_ = output;
    own_.Clear();
    row_places_.Clear();
    rows_.clear();
    const auto found = model_.counts_by_output_.find(output);
    if (found == model_.counts_by_output_.end()) return;
    for (const EditCounts::Entry& entry : found->second) own_.Add(entry);
  }

  const String& output() const { return output_; }

  // Given only the symbol at hand.
  double Probability(Symbol here, LocalEdit edit) const {
    const String& outputs = model_.outputs_;
    const double any = 1.0 / std::max<size_t>(outputs.size(), 1);
    double prior = kEditRate * any;
    if (!edit.inserts && edit.symbol == kEpsilon) {
      prior = here == kEpsilon ? 1 - kEditRate : kEditRate;
    } else if (!edit.inserts) {
      // A symbol that no output can have is not copied, but becomes any that they do.
      const bool copies = std::binary_search(outputs.begin(), outputs.end(), here);
      prior += (1 - 3 * kEditRate) * (copies ? edit.symbol == here : any);
    }
    const uint64_t context = Context(kAlone, here);
    return (Count(context, edit) + kSymbolSmoothing * prior) / (Total(context) + kSymbolSmoothing);
  }

  // The probability of erasing, and then of inserting and of writing each symbol of the output.
  // Valid until the next call.
  const double* Row(Symbol here, const Contexts& contexts) {
    const uint64_t left = contexts[kWithLeft], right = contexts[kWithRight];
    const uint32_t first = row_places_.Insert(left + right, rows_.size());
    if (first < rows_.size()) return &rows_[first];
    // With counts l and r on the two sides, each smoothed by s times the probability p without
    // context, an edit weighs (l + sp)(r + sp) / p. Only the term lr / p needs a sum over edits.
    double total = kNeighbourSmoothing * (Total(left) + Total(right) + kNeighbourSmoothing);
    for (const uint32_t place : model_.counts_.PlacesIn(left)) {
      const LocalEdit edit = model_.counts_.entries()[place].edit;
      if (const double count = Count(right, edit); count > 0) {
        total += count * Count(left, edit) / Probability(here, edit);
      }
    }
    const auto probability = [&](LocalEdit edit) {
      const double alone = Probability(here, edit), added = kNeighbourSmoothing * alone;
      const double weight = (Count(left, edit) + added) * (Count(right, edit) + added) / alone;
      return (1 - kAloneShare) * weight / total + kAloneShare * alone;
    };
    rows_.push_back(probability(kErase));
    for (const Symbol symbol : output_) {
      rows_.push_back(probability({true, symbol}));
      rows_.push_back(here == kEpsilon ? 0 : probability({false, symbol}));
    }
    return &rows_[first];
  }

 private:
  double Count(uint64_t context, LocalEdit edit) const {
    const double count = model_.counts_.Count(context, edit);
    return count > 0 ? std::max(count - own_.Count(context, edit), 0.0) : 0;
  }
  double Total(uint64_t context) const {
    return std::max(model_.counts_.Total(context) - own_.Total(context), 0.0);
  }

  const LocalEditModel& model_;
  String output_;
  EditCounts own_;
  IndexMap row_places_;
  std::vector<double> rows_;
};

// The grid of one pair. Cell (i, j) has read i symbols and written j; row |input| + 1 has stopped.
class LocalEditModel::Alignments {
 public:
  Alignments(View& view, StringView input)
      : output_(view.output()), width_(output_.size() + 1), cells_((input.size() + 2) * width_) {
    cells_[0].forward = 1;
    const auto at = [&](size_t i) { return i < input.size() ? input[i] : kEpsilon; };
    for (size_t i = 0; i <= input.size(); ++i) {
      contexts_.push_back({Context(kAlone, at(i)), Context(kWithLeft, at(i), at(i - 1)),
                           Context(kWithRight, at(i), at(i + 1))});
      const double* probabilities = view.Row(at(i), contexts_.back());
      Cell *row = &cells_[i * width_], *below = row + width_;
      for (size_t j = 0; j < width_; ++j) {
        row[j].erase = probabilities[0];
        below[j].forward += row[j].forward * row[j].erase;
        if (j == output_.size()) break;
        row[j].insert = probabilities[2 * j + 1];
        row[j].replace = probabilities[2 * j + 2];
        row[j + 1].forward += row[j].forward * row[j].insert;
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
  void AddCounts(double weight, EditCounts& counts) {
    if (!std::isnormal(cells_.back().forward)) return;
    cells_.back().backward = 1 / cells_.back().forward;
    for (size_t i = contexts_.size(); i-- > 0;) {
      for (size_t j = width_; j-- > 0;) {
        Cell* cell = &cells_[i * width_ + j];
        const auto take = [&](LocalEdit edit, double probability, const Cell& target) {
          cell->backward += probability * target.backward;
          const double share = cell->forward * probability * target.backward;
          if (share < kLeastShare) return;
          for (const uint64_t context : contexts_[i]) counts.Add({context, edit, weight * share});
        };
        take(kErase, cell->erase, cell[width_]);
        if (j == output_.size()) continue;
        take({true, output_[j]}, cell->insert, cell[1]);
        take({false, output_[j]}, cell->replace, cell[width_ + 1]);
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
  std::vector<size_t> order(outputs.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return TextLess(outputs[a], outputs[b]); });
  LocalEditModel refitted(inputs_, outputs_);
  View view(*this);
  EditCounts own;
  for (auto pair = order.begin(); pair != order.end(); own.Clear()) {
    CheckInterrupt();
    view.LeaveOut(outputs[*pair]);
    for (; pair != order.end() && outputs[*pair] == view.output(); ++pair) {
      Alignments(view, inputs.at(*pair)).AddCounts(weights.at(*pair), own);
    }
    for (const EditCounts::Entry& entry : own.entries()) refitted.counts_.Add(entry);
    refitted.counts_by_output_[view.output()] = own.entries();
  }
  return refitted;
}

std::vector<double> LocalEditModel::LogProbabilities(const std::vector<String>& inputs,
                                                     const String& output) const {
  View view(*this);
  view.LeaveOut(output);
  std::vector<double> log_probabilities;
  for (const String& input : inputs)
    log_probabilities.push_back(Alignments(view, input).LogTotal());
  return log_probabilities;
}

Machine LocalEditModel::WithoutContext() const {
  const View view(*this);
  Machine machine{{}, {0.0}, 0};
  const auto add = [&](Symbol input, Symbol output, double probability) {
    machine.arcs.push_back({0, 0, input, output, std::log(probability)});
  };
  double deletions = 0;
  for (const Symbol input : inputs_) deletions += view.Probability(input, kErase);
  for (const Symbol input : inputs_) {
    CheckGrowth(machine);
    add(input, kEpsilon,
        view.Probability(input, kErase) * std::min(kMostDeletions / deletions, 1.0));
    for (const Symbol output : outputs_)
      add(input, output, view.Probability(input, {false, output}));
  }
  for (const Symbol output : outputs_) {
    double inserted = 0, total = 0;
    for (const Symbol input : inputs_ + kEpsilon) {
      const double count = counts_.Total(Context(kAlone, input)) + kSymbolSmoothing;
      inserted += count * view.Probability(input, {true, output});
      total += count;
    }
    add(kEpsilon, output, inserted / total);
  }
  return machine;
}

}  // namespace stringbp
