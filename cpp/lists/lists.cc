#include "lists/lists.h"

#include <algorithm>
#include <cstring>

#include "base/append.h"
#include "base/log_math.h"
#include "base/symbols.h"

namespace stringbp {
namespace {

uint32_t Hash(StringView string) {
  constexpr uint64_t kMultiplier = 0x9e3779b97f4a7c15;
  const auto mix = [](uint64_t bits) { return bits *= kMultiplier, bits ^ bits >> 32; };
  uint64_t hash = string.empty() ? 0 : mix(string.back());
  for (size_t i = 0; i + 1 < string.size(); i += 2) {
    uint64_t pair;
    std::memcpy(&pair, &string[i], sizeof pair);
    hash = mix(hash ^ pair);
  }
  return hash * kMultiplier >> 32;
}

std::vector<StringView> Views(const StringList& list) {
  return {list.strings.begin(), list.strings.end()};
}

struct Ranked {
  double log_weight;
  size_t place;
};

// The places of the k heaviest strings of non-zero weight, best first.
template <class Strings>
std::vector<Ranked> Rank(const Strings& strings, const std::vector<double>& log_weights, size_t k) {
  const auto is_better = [&](const Ranked& a, const Ranked& b) {
    if (a.log_weight != b.log_weight) return a.log_weight > b.log_weight;
    return TextLess(strings[a.place], strings[b.place]);
  };
  k = std::min(k, strings.size());
  std::vector<Ranked> ranked;
  if (k == 0) return ranked;
  ranked.reserve(std::min(2 * k, strings.size()));
  double log_least = std::numeric_limits<double>::lowest();
  const auto trim = [&] {
    std::nth_element(ranked.begin(), ranked.begin() + (k - 1), ranked.end(), is_better);
    ranked.resize(k);
    log_least = ranked.back().log_weight;
  };
  for (size_t i = 0; i < strings.size(); ++i) {
    if (log_weights[i] < log_least) continue;
    Append(ranked, {log_weights[i], i});
    if (ranked.size() == 2 * k) trim();
  }
  if (ranked.size() > k) trim();
  if (!std::is_sorted(ranked.begin(), ranked.end(), is_better)) {
    std::sort(ranked.begin(), ranked.end(), is_better);
  }
  return ranked;
}

template <class Strings>
StringList BestOf(const Strings& strings, const std::vector<double>& log_weights, size_t k) {
  const std::vector<Ranked> ranked = Rank(strings, log_weights, k);
  StringList best;
  best.strings.reserve(ranked.size());
  best.log_weights.reserve(ranked.size());
  for (const auto [log_weight, place] : ranked) {
    best.strings.emplace_back(strings[place]);
    best.log_weights.push_back(log_weight);
  }
  return best;
}

}  // namespace

StringPlaces::StringPlaces(std::vector<StringView> strings, std::vector<uint32_t>* firsts)
    : strings_(std::move(strings)) {
  if (strings_.empty()) return;
  size_t size = 4;
  while (size < 2 * strings_.size()) size *= 2;
  slots_.assign(size, {0, kNowhere});
  // Hashing a batch first lets the processor wait for several slots at once.
  constexpr size_t kBatch = 16;
  uint32_t hashes[kBatch];
  for (size_t first = 0; first < strings_.size(); first += kBatch) {
    const size_t count = std::min(kBatch, strings_.size() - first);
    for (size_t i = 0; i < count; ++i) {
      hashes[i] = Hash(strings_[first + i]);
      __builtin_prefetch(&slots_[hashes[i] & (size - 1)]);
    }
    for (size_t i = 0; i < count; ++i) {
      Slot& slot = slots_[SlotOf(strings_[first + i], hashes[i])];
      if (slot.place == kNowhere) slot = {hashes[i], static_cast<uint32_t>(first + i)};
      if (firsts) firsts->push_back(slot.place);
    }
  }
}

uint32_t StringPlaces::Find(StringView string) const {
  return slots_.empty() ? kNowhere : slots_[SlotOf(string, Hash(string))].place;
}

size_t StringPlaces::SlotOf(StringView string, uint32_t hash) const {
  for (size_t i = hash;; ++i) {
    const Slot slot = slots_[i &= slots_.size() - 1];
    if (slot.place == kNowhere || (slot.hash == hash && strings_[slot.place] == string)) return i;
  }
}

std::vector<uint32_t> FirstPlaces(std::vector<StringView> strings) {
  std::vector<uint32_t> firsts;
  firsts.reserve(strings.size());
  StringPlaces(std::move(strings), &firsts);
  return firsts;
}

StringList MergeDuplicates(const StringList& list) {
  StringList merged;
  merged.strings.reserve(list.size());
  merged.log_weights.reserve(list.size());
  std::vector<uint32_t> places = FirstPlaces(Views(list));
  for (size_t i = 0; i < list.size(); ++i) {
    if (places[i] == i) {
      places[i] = merged.size();
      merged.Add(list.strings[i], list.log_weights[i]);
    } else {
      double& sum = merged.log_weights[places[places[i]]];
      sum = LogAdd(sum, list.log_weights[i]);
    }
  }
  return merged;
}

StringList Sum(StringList first, const StringList& second) {
  for (size_t i = 0; i < second.size(); ++i) first.Add(second.strings[i], second.log_weights[i]);
  return MergeDuplicates(first);
}

StringList Best(const StringList& list, size_t k) {
  StringList best = BestOf(list.strings, list.log_weights, k);
  best.proven_best = list.proven_best;
  return best;
}

StringList BestOfViews(const std::vector<StringView>& strings,
                       const std::vector<double>& log_weights, size_t k) {
  return BestOf(strings, log_weights, k);
}

Growth Grow(const std::vector<SharedList>& lists) {
  std::vector<StringView> strings;
  for (const SharedList& list : lists) {
    strings.insert(strings.end(), list->strings.begin(), list->strings.end());
  }
  const std::vector<uint32_t> firsts = FirstPlaces(strings);
  auto added = std::make_shared<StringList>();
  for (size_t i = lists.at(0)->size(); i < strings.size(); ++i) {
    if (firsts[i] == i) added->Add(String(strings[i]), 0);
  }
  if (added->size() == 0) return {lists[0], nullptr};
  if (lists[0]->size() == 0) return {added, added};
  auto whole = std::make_shared<StringList>(*lists[0]);
  for (const String& string : added->strings) whole->Add(string, 0);
  return {whole, added};
}

StringIndex::StringIndex(const StringList& list) : StringIndex(Views(list), list.log_weights) {}

double StringIndex::LogWeight(StringView string) const {
  const uint32_t place = places_.Find(string);
  return place == StringPlaces::kNowhere ? kLogZero : log_weights_[place];
}

std::vector<double> StringIndex::LogWeights(const StringList& candidates) const {
  std::vector<double> log_weights;
  log_weights.reserve(candidates.size());
  for (const String& string : candidates.strings) log_weights.push_back(LogWeight(string));
  return log_weights;
}

}  // namespace stringbp
