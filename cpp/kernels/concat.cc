#include "kernels/concat.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>

#include "automata/index.h"
#include "base/index_map.h"
#include "base/parallel.h"
#include "lists/lists.h"
#include "sums/forward_backward.h"

namespace stringbp {
namespace {

// Sums over the ways to cut a string among consecutive parts.
class Cuts {
 public:
  Cuts(const ListedParts& parts, size_t first, size_t end) {
    for (size_t part = first; part < end; ++part) {
      indexes_.push_back(parts[part] ? std::optional(StringIndex(*parts[part])) : std::nullopt);
    }
  }

  // For each n, the log weight with which the parts spell the first n symbols, or else the last n.
  std::vector<double> Spell(StringView string, bool from_end) const {
    std::vector<double> sums(string.size() + 1, kLogZero);
    sums[0] = 0;
    for (size_t step = 0; step < indexes_.size(); ++step) {
      const auto& index = indexes_[from_end ? indexes_.size() - 1 - step : step];
      for (size_t end = sums.size(); end-- > 0;) {
        double sum = kLogZero;
        for (size_t begin = 0; begin <= end; ++begin) {
          if (sums[begin] == kLogZero) continue;
          const StringView piece =
              string.substr(from_end ? string.size() - end : begin, end - begin);
          sum = LogAdd(sum, LogTimes(sums[begin], index ? index->LogWeight(piece) : 0));
        }
        sums[end] = sum;
      }
    }
    return sums;
  }

 private:
  std::vector<std::optional<StringIndex>> indexes_;
};

// Accepts each string backwards.
Machine Reverse(Machine machine) {
  for (Arc& arc : machine.arcs) std::swap(arc.source, arc.target);
  const State start = machine.AddState();
  for (State state = 0; state < start; ++state) {
    const double log_final = std::exchange(machine.log_finals[state], kLogZero);
    if (log_final != kLogZero) machine.arcs.push_back({start, state, 0, 0, log_final});
  }
  machine.log_finals[std::exchange(machine.start, start)] = 0;
  return machine;
}

Machine AnyString(const String& symbols) {
  Machine any{{}, {0.0}, 0};
  for (const Symbol symbol : symbols) any.arcs.push_back({0, 0, symbol, symbol, 0});
  return any;
}

// The intersection of two acceptors, in which state q stands for starting the first at its own
// state q. No path from there begins with an epsilon arc of the first.
Machine IntersectFromEachState(const Machine& first, const Machine& second) {
  // Between two symbols the second takes its epsilon arcs before the first does, so that each pair
  // of paths counts once.
  enum Turn { kSecondOnly, kEither, kFirstOnly };
  const Groups first_arcs = ArcsBySource(first);
  const SymbolIndex symbols(second, &Arc::input);
  const Groups second_arcs = ArcsBySource(second, &Arc::input, symbols);
  Machine product{{}, {}, 0};
  std::vector<std::tuple<State, State, Turn>> origins;
  IndexMap states;
  const auto state_of = [&](State p, State q, Turn turn) {
    const uint64_t key = (uint64_t(p) * second.num_states() + q) * 3 + turn;
    const State state = states.Insert(key, origins.size());
    if (state == product.num_states()) {
      origins.emplace_back(p, q, turn);
      product.AddState(LogTimes(first.log_finals[p], second.log_finals[q]));
    }
    return state;
  };
  for (State p = 0; p < first.num_states(); ++p) state_of(p, second.start, kSecondOnly);

  for (State state = 0; state < product.num_states(); ++state) {
    CheckGrowth(product);
    const auto [p, q, turn] = origins[state];
    const auto add = [&](State target, double log_weight) {
      product.arcs.push_back({state, target, kEpsilon, kEpsilon, log_weight});
    };
    const auto for_matches = [&, arcs = second_arcs[q]](Symbol symbol, auto visit) {
      const int32_t number = symbols.Find(symbol);
      const auto* place = std::partition_point(arcs.begin(), arcs.end(), [&](uint32_t arc) {
        return symbols.Find(second.arcs[arc].input) < number;
      });
      for (; place != arcs.end() && second.arcs[*place].input == symbol; ++place) {
        visit(second.arcs[*place]);
      }
    };
    if (turn != kFirstOnly) {
      for_matches(kEpsilon, [&, p = p, turn = turn](const Arc& arc) {
        add(state_of(p, arc.target, turn), arc.log_weight);
      });
    }
    for (const uint32_t place : first_arcs[p]) {
      const Arc& own = first.arcs[place];
      if (own.input != kEpsilon) {
        for_matches(own.input, [&](const Arc& arc) {
          add(state_of(own.target, arc.target, kEither), own.log_weight + arc.log_weight);
        });
      } else if (turn != kSecondOnly) {
        add(state_of(own.target, q, kFirstOnly), own.log_weight);
      }
    }
  }
  return product;
}

// Weighs x by the sum over y of whole(xy) * last(y).
Machine RightQuotient(Machine whole, const Machine& last) {
  const std::vector<double> sums = BackwardSums(IntersectFromEachState(whole, last));
  for (State state = 0, end = whole.num_states(); state < end; ++state) {
    whole.log_finals[state] = sums[state] == kInfinity ? kLogZero : sums[state];
    if (sums[state] != kInfinity) continue;
    const State loop = whole.AddState(0);  // A weight must be finite, but a sum need not be.
    whole.arcs.push_back({state, loop, kEpsilon, kEpsilon, 0});
    whole.arcs.push_back({loop, loop, kEpsilon, kEpsilon, 0});
  }
  return whole;
}

}  // namespace

StringList Join(const ListedParts& parts, size_t k) {
  StringList joined{{String()}, {0.0}};
  bool has_all = true;
  for (const StringList* part : parts) {
    const StringList next = Best(*part, k + 1);
    has_all &= joined.size() * next.size() <= k;
    StringList longer;
    // Both are best first, so (i + 1) * (j + 1) pairs are at least as heavy as the pair (i, j).
    for (size_t i = 0; i < joined.size(); ++i) {
      for (size_t j = 0; j < next.size() && (i + 1) * (j + 1) <= k; ++j) {
        longer.Add(joined.strings[i] + next.strings[j],
                   joined.log_weights[i] + next.log_weights[j]);
      }
    }
    joined = Best(MergeDuplicates(longer), k);
  }
  joined.proven_best = has_all;
  return joined;
}

std::vector<double> ScoreWholes(const ListedParts& parts, const StringList& wholes) {
  const Cuts cuts(parts, 0, parts.size());
  std::vector<double> log_weights;
  for (const String& whole : wholes.strings) {
    CheckInterrupt();
    log_weights.push_back(cuts.Spell(whole, /*from_end=*/false).back());
  }
  return log_weights;
}

StringList MessageToPart(const StringList& wholes, const ListedParts& parts, size_t position) {
  const Cuts earlier(parts, 0, position), later(parts, position + 1, parts.size());
  StringList message;
  for (size_t i = 0; i < wholes.size(); ++i) {
    CheckInterrupt();
    const String& whole = wholes.strings[i];
    const std::vector<double> before = earlier.Spell(whole, false),
                              after = later.Spell(whole, true);
    for (size_t begin = 0; begin <= whole.size(); ++begin) {
      const double log_before = LogTimes(wholes.log_weights[i], before[begin]);
      for (size_t end = begin; end <= whole.size() && log_before != kLogZero; ++end) {
        const double log_weight = LogTimes(log_before, after[whole.size() - end]);
        if (log_weight != kLogZero) message.Add(whole.substr(begin, end - begin), log_weight);
      }
    }
  }
  return MergeDuplicates(message);
}

Machine MessageToPart(Machine whole, const std::vector<const Machine*>& parts, size_t position) {
  const auto part = [&](size_t i) {
    return parts[i] ? *parts[i] : AnyString(Labels(whole, &Arc::input));
  };
  for (size_t i = parts.size() - 1; i > position; --i) {
    const Machine last = part(i);
    whole = RightQuotient(std::move(whole), last);
  }
  if (position == 0) return whole;
  whole = Reverse(std::move(whole));
  for (size_t i = 0; i < position; ++i) {
    const Machine first = Reverse(part(i));
    whole = RightQuotient(std::move(whole), first);
  }
  return Reverse(std::move(whole));
}

}  // namespace stringbp
