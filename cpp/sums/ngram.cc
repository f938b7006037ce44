#include "sums/ngram.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>

#include "automata/index.h"
#include "sums/forward_backward.h"
#include "sums/smoothed_counts.h"

namespace stringbp {
namespace {

// Epsilon marks the start of the string in a history, and its end in a count.
constexpr Symbol kBoundary = kEpsilon;

// For each history, the symbols that have followed it.
using Followers = std::map<String, std::set<Symbol>, bool (*)(StringView, StringView)>;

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

}  // namespace

Machine NgramModel(const Machine& acceptor, int order, const String& alphabet, double smoothing) {
  const size_t length = std::max(order - 1, 0);
  std::vector<String> histories;
  const Machine split = SplitByHistory(acceptor, length, histories);
  const Posteriors posteriors = ForwardBackward(split);
  SmoothedCounts counts(smoothing, 0);
  Followers followers(TextLess);
  double total = 0;
  const auto add = [&](const String& history, Symbol symbol, double count) {
    if (!(count > 0)) return;
    counts.Add(history, symbol, count);
    total += count;
    // Only a smoothed model reaches unseen histories, and so needs states to back off to.
    for (size_t cut = 0; cut <= (smoothing > 0 ? history.size() : 0); ++cut) {
      followers[history.substr(cut)].insert(symbol);
    }
  };
  for (size_t i = 0; i < split.arcs.size(); ++i) {
    const Arc& arc = split.arcs[i];
    if (arc.input != kEpsilon) add(histories[arc.source], arc.input, posteriors.arcs[i]);
  }
  for (State state = 0; state < split.num_states(); ++state) {
    add(histories[state], kBoundary, posteriors.finals[state]);
  }

  const double stop = 1 / total;  // Order 0 has one stop in each string.
  const double any_symbol = std::max(0.0, 1 - stop) / std::max<size_t>(alphabet.size(), 1);
  const auto log_probability = [&](const String& history, Symbol symbol) {
    const double base = symbol == kBoundary ? stop : any_symbol;
    return std::log(order == 0 ? base : counts.Probability(history, symbol, base));
  };
  std::unordered_map<String, State> states;
  for (const auto& entry : followers) states.emplace(entry.first, states.size());
  // The state of the longest known suffix, or -1.
  const auto state_after = [&](const String& history, Symbol symbol) -> State {
    for (String next = Extended(history, symbol, length);; next.erase(0, 1)) {
      if (const auto known = states.find(next); known != states.end()) return known->second;
      if (next.empty()) return -1;
    }
  };

  Machine machine{{}, {}, state_after({}, kBoundary)};
  for (const auto& [history, after] : followers) {
    const State state = machine.AddState(log_probability(history, kBoundary));
    String seen(after.begin(), after.end());
    std::sort(seen.begin(), seen.end(), SymbolLess);
    for (const Symbol symbol : order == 0 || smoothing > 0 ? alphabet : seen) {
      const State target = symbol == kBoundary ? -1 : state_after(history, symbol);
      if (target < 0) continue;
      machine.arcs.push_back({state, target, symbol, symbol, log_probability(history, symbol)});
    }
    CheckGrowth(machine);
  }
  return machine;
}

}  // namespace stringbp
