#include "sums/ngram.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "automata/index.h"
#include "sums/forward_backward.h"

namespace stringbp {
namespace {

// Epsilon marks the start of the string in a history, and its end in a count.
constexpr Symbol kBoundary = kEpsilon;

struct Counts {
  std::map<Symbol, double, bool (*)(Symbol, Symbol)> next{SymbolLess};
  double total = 0;
  State state = 0;
};
using CountsByHistory = std::map<String, Counts, bool (*)(StringView, StringView)>;

String Extended(String history, Symbol symbol, size_t length) {
  history.push_back(symbol);
  return history.erase(0, history.size() - std::min(history.size(), length));
}

// Splits each state by the last `length` symbols that lead to it, and lists those histories.
Machine SplitByHistory(const Machine& acceptor, size_t length, std::vector<String>& histories) {
  const Groups by_source = ArcsBySource(acceptor);
  Machine split{{}, {}, 0};
  std::vector<State> originals;
  std::unordered_map<String, State> known;
  const auto state_for = [&](State original, const String& history) {
    const auto [entry, is_new] =
        known.try_emplace(history + static_cast<Symbol>(original), split.num_states());
    if (is_new) {
      split.AddState(acceptor.log_finals[original]);
      originals.push_back(original);
      histories.push_back(history);
    }
    return entry->second;
  };

  state_for(acceptor.start, Extended({}, kBoundary, length));
  for (State state = 0; state < split.num_states(); ++state) {
    const String history = histories[state];
    for (const uint32_t place : by_source[originals[state]]) {
      Arc arc = acceptor.arcs[place];
      arc.source = state;
      arc.target = state_for(
          arc.target, arc.input == kEpsilon ? history : Extended(history, arc.input, length));
      split.arcs.push_back(arc);
    }
    CheckGrowth(split);
  }
  return split;
}

CountsByHistory ExpectedCounts(const Machine& acceptor, size_t length, bool shorter_too) {
  std::vector<String> histories;
  const Machine split = SplitByHistory(acceptor, length, histories);
  const Posteriors posteriors = ForwardBackward(split);
  CountsByHistory counts(TextLess);
  const auto add = [&](const String& history, Symbol symbol, double count) {
    for (size_t cut = 0; count > 0 && cut <= (shorter_too ? history.size() : 0); ++cut) {
      Counts& after = counts[history.substr(cut)];
      after.next[symbol] += count;
      after.total += count;
    }
  };
  for (size_t i = 0; i < split.arcs.size(); ++i) {
    const Arc& arc = split.arcs[i];
    if (arc.input != kEpsilon) add(histories[arc.source], arc.input, posteriors.arcs[i]);
  }
  for (State state = 0; state < split.num_states(); ++state) {
    add(histories[state], kBoundary, posteriors.finals[state]);
  }
  return counts;
}

class Model {
 public:
  Model(CountsByHistory counts, int order, size_t num_symbols, double smoothing)
      : counts_(std::move(counts)), order_(order), smoothing_(smoothing) {
    State state = 0;
    for (auto& entry : counts_) entry.second.state = state++;
    const auto shortest = counts_.find({});
    if (shortest == counts_.end()) return;
    stop_ = 1 / shortest->second.total;  // One stop in each string.
    any_symbol_ = std::max(0.0, 1 - stop_) / std::max<size_t>(num_symbols, 1);
  }

  const CountsByHistory& counts() const { return counts_; }

  double Probability(const String& history, Symbol symbol) const {
    const double order_zero = symbol == kBoundary ? stop_ : any_symbol_;
    if (order_ == 0) return order_zero;
    const Counts& after = counts_.at(history);
    const auto seen = after.next.find(symbol);
    double count = seen == after.next.end() ? 0 : seen->second;
    if (smoothing_ > 0) {
      count += smoothing_ * (history.empty() ? order_zero : Probability(history.substr(1), symbol));
    }
    return count / (after.total + smoothing_);
  }

  // The state of the longest known suffix, or -1.
  State StateAfter(const String& history, Symbol symbol) const {
    for (String next = Extended(history, symbol, std::max(order_ - 1, 0));; next.erase(0, 1)) {
      if (const auto known = counts_.find(next); known != counts_.end()) return known->second.state;
      if (next.empty()) return -1;
    }
  }

 private:
  CountsByHistory counts_;
  int order_;
  double smoothing_;
  double stop_ = 0, any_symbol_ = 0;
};

}  // namespace

Machine NgramModel(const Machine& acceptor, int order, const String& alphabet, double smoothing) {
  const Model model(ExpectedCounts(acceptor, std::max(order - 1, 0), smoothing > 0), order,
                    alphabet.size(), smoothing);
  Machine machine{{}, {}, model.StateAfter({}, kBoundary)};
  for (const auto& [history, after] : model.counts()) {
    machine.AddState(std::log(model.Probability(history, kBoundary)));
    String seen;
    for (const auto& entry : after.next) seen.push_back(entry.first);
    for (const Symbol symbol : order == 0 || smoothing > 0 ? alphabet : seen) {
      const State target = symbol == kBoundary ? -1 : model.StateAfter(history, symbol);
      if (target < 0) continue;
      machine.arcs.push_back(
          {after.state, target, symbol, symbol, std::log(model.Probability(history, symbol))});
    }
    CheckGrowth(machine);
  }
  return machine;
}

}  // namespace stringbp
