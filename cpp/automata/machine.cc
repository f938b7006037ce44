#include "automata/machine.h"

#include <array>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>

#include "base/errors.h"
#include "base/parallel.h"

namespace stringbp {
namespace {

// A file's labels can be any numbers, so a direct-mapped cache only spares most look-ups.
constexpr size_t kCacheSize = 1024;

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
  std::array<Symbol, kCacheSize> recent = {};
  std::set<Symbol> labels;
  for (const Arc& arc : machine.arcs) {
    const Symbol label = arc.*side;
    if (recent[label % kCacheSize] != label) labels.insert(recent[label % kCacheSize] = label);
  }
  labels.erase(kEpsilon);
  return {labels.begin(), labels.end()};
}

void Relabel(Machine& machine, Side side, const String& from, const String& to) {
  if (from.size() != to.size()) throw std::logic_error("each label needs one replacement");
  std::unordered_map<Symbol, Symbol> replacements = {{kEpsilon, kEpsilon}};
  for (size_t i = 0; i < from.size(); ++i) replacements[from[i]] = to[i];
  std::array<std::pair<Symbol, Symbol>, kCacheSize> recent = {};
  recent[kEpsilon].second = replacements[kEpsilon];
  for (Arc& arc : machine.arcs) {
    auto& [label, replacement] = recent[arc.*side % kCacheSize];
    if (label != arc.*side) replacement = replacements.at(label = arc.*side);
    arc.*side = replacement;
  }
}

}  // namespace stringbp
