#include "lists/trie.h"

#include <algorithm>

#include "base/append.h"
#include "base/symbols.h"

namespace stringbp {
namespace {

constexpr size_t kMostReserved = 1 << 16;

// What is left of a string below some node.
struct Suffix {
  Symbol head;  // Epsilon once the string has ended.
  int32_t string;
};

struct Span {
  int32_t begin, end, depth;
};

}  // namespace

Trie BuildTrie(const std::vector<String>& strings) {
  const auto count = static_cast<int32_t>(strings.size());
  std::vector<Suffix> suffixes(count);
  for (int32_t i = 0; i < count; ++i) suffixes[i].string = i;
  size_t most_nodes = 1;
  for (const String& string : strings) most_nodes += string.size();
  Trie trie;
  std::vector<Span> spans;  // Of the suffixes below each node.
  trie.reserve(std::min(most_nodes, kMostReserved)), spans.reserve(trie.capacity());
  Append(trie, {kEpsilon, -1, 0, 0});
  Append(spans, {0, count, 0});
  const auto by_head = [](Suffix a, Suffix b) { return SymbolLess(a.head, b.head); };

  for (size_t node = 0; node < trie.size(); ++node) {
    auto [begin, end, depth] = spans[node];
    const auto first = suffixes.begin() + begin, last = suffixes.begin() + end;
    // A string holds a zero, which is epsilon, just past its end.
    std::for_each(first, last, [&, at = depth](Suffix& s) { s.head = strings[s.string][at]; });
    if (!std::is_sorted(first, last, by_head)) std::sort(first, last, by_head);
    trie[node].first_child = trie.size();
    for (int32_t next = begin; begin < end; begin = next) {
      const Symbol head = suffixes[begin].head;
      while (next < end && suffixes[next].head == head) ++next;
      if (head == kEpsilon) {
        trie[node].string = suffixes[begin].string;
      } else {
        Append(trie, {head, -1, 0, 0});
        Append(spans, {begin, next, depth + 1});
      }
    }
    trie[node].end_child = trie.size();
  }
  return trie;
}

}  // namespace stringbp
