#include "paradigms/entropy.h"

#include <cmath>
#include <unordered_map>

#include "base/index_map.h"
#include "edit/data/hashing.h"
#include "paradigms/alternation.h"

namespace stringbp::paradigms {
namespace {

using edit::Mix;
using Counts = std::unordered_map<uint64_t, int>;

// An alternation, with the symbols that have been seen next to its changes.
struct Pattern {
  Alternation alternation;
  String after_head, before_tail;

  Symbol AfterHead(StringView word) const {
    const Rewrite& head = alternation.head;
    return head.from.empty() && head.to.empty() ? kAny : word[head.from.size()];
  }
  Symbol BeforeTail(StringView word) const {
    return word[word.size() - alternation.tail.from.size() - 1];
  }
  void Widen(StringView word) {
    if (!alternation.Matches(word)) return;  // The two forms share nothing.
    if (after_head.find(AfterHead(word)) == String::npos) after_head += AfterHead(word);
    if (before_tail.find(BeforeTail(word)) == String::npos) before_tail += BeforeTail(word);
  }
  bool Applies(StringView word) const {
    return alternation.Matches(word) && before_tail.find(BeforeTail(word)) != String::npos &&
           after_head.find(AfterHead(word)) != String::npos;
  }
};

double SumOfCountLogCount(const Counts& counts) {
  double sum = 0;
  for (const auto& [key, count] : counts) sum += count * std::log2(count);
  return sum;
}

}  // namespace

double ConditionalEntropy(const std::vector<String>& sources, const std::vector<String>& targets) {
  std::vector<Pattern> patterns;
  IndexMap numbers;
  std::vector<std::pair<StringView, uint32_t>> words;  // Each with the number of its pattern.
  for (size_t i = 0; i < sources.size(); ++i) {
    if (sources[i].empty() || targets[i].empty()) continue;
    Alternation alternation(sources[i], targets[i]);
    const uint32_t number = numbers.Insert(alternation.Hash(), patterns.size());
    if (number == patterns.size()) patterns.push_back({std::move(alternation), {}, {}});
    patterns[number].Widen(sources[i]);
    words.emplace_back(sources[i], number);
  }
  if (words.empty()) return std::nan("");

  Counts conditions, joint;
  for (const auto& [word, own] : words) {
    uint64_t applicable = 0;
    for (size_t number = 0; number < patterns.size(); ++number) {
      if (patterns[number].Applies(word)) applicable = Mix(applicable, number);
    }
    ++conditions[applicable];
    ++joint[Mix(applicable, 0, own)];
  }
  return std::fmax(0, SumOfCountLogCount(conditions) - SumOfCountLogCount(joint)) / words.size();
}

}  // namespace stringbp::paradigms
