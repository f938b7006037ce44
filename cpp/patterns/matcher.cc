#include "patterns/matcher.h"

#include <algorithm>

namespace stringbp::patterns {
namespace {

uint64_t EdgeKey(int32_t node, Word word, bool joined) {
  return (uint64_t{2} * node + joined) << 32 | static_cast<uint32_t>(word);
}

// The placings of one prefix.
struct Prefix {
  int32_t node;
  double count;
  int first;  // The latest start of any.
};

}  // namespace

SourceBag::SourceBag(const Items& source) : items_(source) {
  for (const Item& item : source) sorted_.insert(sorted_.end(), {item.word, item.word_class});
  std::sort(sorted_.begin(), sorted_.end());
}

int SourceBag::Count(Word word) const {
  const auto [first, last] = std::equal_range(sorted_.begin(), sorted_.end(), word);
  return last - first;
}

bool SourceBag::Supports(const Pattern& pattern) const {
  for (const Element& element : pattern) {
    if (element.source == kNoWord) continue;
    const int supply = Count(element.source);
    if (supply == 0) return false;
    // A class must also provide for the links that name its members.
    const auto draws_on_it = [&](const Element& other) {
      return other.source == element.source ||
             std::any_of(items_.begin(), items_.end(), [&](const Item& item) {
               return item.word == other.source && item.word_class == element.source;
             });
    };
    if (std::count_if(pattern.begin(), pattern.end(), draws_on_it) > supply) return false;
  }
  return true;
}

Matcher::Matcher(std::vector<Pattern> patterns) : patterns_(std::move(patterns)), nodes_(1) {
  for (size_t i = 0; i < patterns_.size(); ++i) {
    int32_t node = 0;
    for (const Element& element : patterns_[i]) {
      const bool joined = element.joined && node != 0;
      nodes_[node].followers[joined].set(static_cast<uint8_t>(element.word));
      node = children_.emplace(EdgeKey(node, element.word, joined), nodes_.size()).first->second;
      if (static_cast<size_t>(node) == nodes_.size()) nodes_.emplace_back();
    }
    nodes_[node].patterns.push_back(i);
  }
}

inline int32_t Matcher::Child(int32_t node, Word word, bool joined) const {
  if (word == kNoWord || !nodes_[node].followers[joined][static_cast<uint8_t>(word)]) return -1;
  const auto child = children_.find(EdgeKey(node, word, joined));
  return child == children_.end() ? -1 : child->second;
}

std::vector<Match> Matcher::Find(const Items& sentence) const {
  // The prefixes that end two or more words back, one word back, and at this word.
  std::vector<Prefix> waiting{{0, 1, 0}}, previous, current;
  std::vector<Match> by_node;
  for (int position = 0; position < static_cast<int>(sentence.size()); ++position) {
    const auto extend = [&](const std::vector<Prefix>& prefixes, bool joined) {
      for (const Prefix& prefix : prefixes) {
        for (const Word word : {sentence[position].word, sentence[position].word_class}) {
          const int32_t child = Child(prefix.node, word, joined);
          if (child < 0) continue;
          current.push_back({child, prefix.count, prefix.node == 0 ? position : prefix.first});
          if (nodes_[child].patterns.empty()) continue;
          by_node.push_back({child, prefix.count, current.back().first, position});
        }
      }
    };
    extend(waiting, false);
    extend(previous, true);
    for (const Prefix& prefix : previous) {
      if (nodes_[prefix.node].followers[false].none()) continue;
      const auto same = std::find_if(waiting.begin(), waiting.end(),
                                     [&](const Prefix& old) { return old.node == prefix.node; });
      if (same == waiting.end()) {
        waiting.push_back(prefix);
      } else {
        *same = {prefix.node, same->count + prefix.count, prefix.first};
      }
    }
    previous.swap(current);
    current.clear();
  }

  std::sort(by_node.begin(), by_node.end(), [](const Match& a, const Match& b) {
    return std::pair(a.pattern, a.last) < std::pair(b.pattern, b.last);
  });
  std::vector<Match> matches;
  for (auto next = by_node.begin(); next != by_node.end();) {
    Match all = *next++;
    while (next != by_node.end() && next->pattern == all.pattern) all.count += next++->count;
    for (const int32_t pattern : nodes_[all.pattern].patterns) {
      matches.push_back({pattern, all.count, all.first, all.last});
    }
  }
  return matches;
}

std::vector<Match> Matcher::Find(const Items& sentence, const SourceBag& source) const {
  std::vector<Match> matches = Find(sentence);
  const auto fails = [&](const Match& match) { return !source.Supports(patterns_[match.pattern]); };
  matches.erase(std::remove_if(matches.begin(), matches.end(), fails), matches.end());
  return matches;
}

}  // namespace stringbp::patterns
