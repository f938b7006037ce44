#include "automata/machine.h"

#include <array>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>

#include "automata/tapes.h"
#include "base/errors.h"
#include "base/parallel.h"

namespace stringbp {
namespace {

// A file's labels can be any numbers, so a direct-mapped cache only spares most look-ups.
constexpr size_t kCacheSize = 1024;

class LabelSet {
 public:
  void Add(Symbol label) {
    if (recent_[label % kCacheSize] != label) labels_.insert(recent_[label % kCacheSize] = label);
  }
  String WithoutEpsilon() const { return {labels_.upper_bound(kEpsilon), labels_.end()}; }

 private:
  std::array<Symbol, kCacheSize> recent_ = {};
  std::set<Symbol> labels_;
};

class LabelMap {
 public:
  LabelMap(const String& from, const String& to) {
    if (from.size() != to.size()) throw std::logic_error("each label needs one replacement");
    for (size_t i = 0; i < from.size(); ++i) replacements_[from[i]] = to[i];
    recent_[kEpsilon].second = replacements_[kEpsilon];
  }

  void Replace(Symbol& label) {
    auto& [old, replacement] = recent_[label % kCacheSize];
    if (old != label) replacement = replacements_.at(old = label);
    label = replacement;
  }

 private:
  std::array<std::pair<Symbol, Symbol>, kCacheSize> recent_ = {};
  std::unordered_map<Symbol, Symbol> replacements_;
};

}  // namespace

void CheckGrowth(const Machine& machine) {
  CheckInterrupt();
  if (machine.arcs.size() <= kMaxArcs) return;
  throw BudgetError("a machine would have more than " + std::to_string(kMaxArcs) +
                    " arcs; prune or approximate the messages");
}

void Validate(const Machine& machine) {
  const auto check_state = [&](State state) {
    if (state >= 0 && state < machine.num_states()) return;
    throw InputError("state " + std::to_string(state) + " is not among the machine's " +
                     std::to_string(machine.num_states()) + " states");
  };
  const auto check_weight = [](double log_weight) {
    if (log_weight == kLogZero || std::abs(log_weight) <= 1e9) return;
    throw InputError("a weight is not a number, or is neither 0 nor within exp(-1e9) to exp(1e9)");
  };
  check_state(machine.start);
  for (const double log_final : machine.log_finals) check_weight(log_final);
  for (const Arc& arc : machine.arcs) {
    check_state(arc.source);
    check_state(arc.target);
    check_weight(arc.log_weight);
  }
}

String Labels(const Machine& machine, Side side) {
  LabelSet labels;
  for (const Arc& arc : machine.arcs) labels.Add(arc.*side);
  return labels.WithoutEpsilon();
}

TapeLabels LabelsOfTapes(const Machine& machine) {
  LabelSet inputs, outputs;
  for (const Arc& arc : machine.arcs) inputs.Add(arc.input), outputs.Add(arc.output);
  return {inputs.WithoutEpsilon(), outputs.WithoutEpsilon()};
}

void Relabel(Machine& machine, Side side, const String& from, const String& to) {
  LabelMap map(from, to);
  for (Arc& arc : machine.arcs) map.Replace(arc.*side);
}

void RelabelTapes(Machine& machine, const TapeLabels& from, const TapeLabels& to) {
  LabelMap inputs(from[0], to[0]), outputs(from[1], to[1]);
  for (Arc& arc : machine.arcs) inputs.Replace(arc.input), outputs.Replace(arc.output);
}

}  // namespace stringbp
