#include "automata/special_symbols.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/index_map.h"

namespace stringbp {
namespace {

StringView SpellingOf(const Symbol& label, const Spellings& spellings) {
  const auto found = spellings.find(label);
  return found == spellings.end() ? StringView(&label, 1) : StringView(found->second);
}

Symbol SymbolAt(StringView string, size_t i) { return i < string.size() ? string[i] : kEpsilon; }

std::vector<std::vector<const Arc*>> GroupedBy(const Machine& machine, State Arc::* end) {
  std::vector<std::vector<const Arc*>> groups(machine.num_states());
  for (const Arc& arc : machine.arcs) groups[arc.*end].push_back(&arc);
  return groups;
}

bool DependsOnValue(const std::vector<int32_t>& effect) {
  return std::adjacent_find(effect.begin(), effect.end(), std::not_equal_to()) != effect.end();
}

// For each state, whether some path from it tests the feature before overwriting it.
std::vector<bool> LiveStates(const Machine& machine, const FlagEffects& effects) {
  std::vector<bool> is_live(machine.num_states());
  std::vector<State> stack;
  const auto mark = [&](State state) {
    if (!is_live[state]) stack.push_back(state);
    is_live[state] = true;
  };
  for (const Arc& arc : machine.arcs) {
    const auto flag = effects.find(arc.input);
    if (flag != effects.end() && DependsOnValue(flag->second)) mark(arc.source);
  }
  const auto entering = GroupedBy(machine, &Arc::target);
  while (!stack.empty()) {
    const State state = stack.back();
    stack.pop_back();
    for (const Arc* arc : entering[state]) {
      if (!effects.count(arc->input)) mark(arc->source);
    }
  }
  return is_live;
}

}  // namespace

Machine Spell(const Machine& machine, const Spellings& inputs, const Spellings& outputs) {
  Machine result{{}, machine.log_finals, machine.start};
  for (const Arc& arc : machine.arcs) {
    const StringView input = SpellingOf(arc.input, inputs);
    const StringView output = SpellingOf(arc.output, outputs);
    const size_t length = std::max({input.size(), output.size(), size_t{1}});
    State source = arc.source;
    for (size_t i = 0; i < length; ++i) {
      const State target = i + 1 < length ? result.AddState() : arc.target;
      result.arcs.push_back({std::exchange(source, target), target, SymbolAt(input, i),
                             SymbolAt(output, i), i == 0 ? arc.log_weight : 0});
    }
    CheckGrowth(result);
  }
  return result;
}

Machine ObeyFlags(const Machine& machine, const FlagEffects& effects) {
  const std::vector<bool> is_live = LiveStates(machine, effects);
  const auto leaving = GroupedBy(machine, &Arc::source);
  Machine result{{}, {}, 0};
  std::vector<std::pair<State, int32_t>> origins;  // Each new state's old state and value.
  IndexMap numbers;
  const auto number = [&](State state, int32_t value) {
    if (!is_live[state]) value = 0;
    const State found = numbers.Insert(uint64_t(value) << 32 | state, origins.size());
    if (found == result.num_states()) {
      origins.emplace_back(state, value);
      result.AddState(machine.log_finals[state]);
    }
    return found;
  };
  number(machine.start, 0);
  for (State source = 0; source < result.num_states(); ++source) {
    const auto [state, value] = origins[source];
    for (const Arc* arc : leaving[state]) {
      const auto flag = effects.find(arc->input);
      const bool is_flag = flag != effects.end();
      const int32_t next = is_flag ? flag->second.at(value) : value;
      if (next < 0) continue;
      const State target = number(arc->target, next);
      // A loop that neither reads nor writes would count each path infinitely often.
      if (is_flag && target == source && arc->output == kEpsilon) continue;
      result.arcs.push_back(
          {source, target, is_flag ? kEpsilon : arc->input, arc->output, arc->log_weight});
    }
    CheckGrowth(result);
  }
  return result;
}

}  // namespace stringbp
