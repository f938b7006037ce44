// The n-gram counts of a text, as a tree of contexts whose nodes are counted on their first visit
// (after the lazy suffix trees of Giegerich, Kurtz and Stoye 2003). A few queries of a long text so
// cost little more than reading it. Threads may share it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "base/strings.h"

namespace stringbp::edit {

class ContextTree {
 public:
  struct Counts {
    uint32_t total, followers;  // Of a context: its uses, and the different symbols after it.
    uint32_t hits;              // Of one of those symbols.
  };

  // Counts each symbol but kStart, after contexts of up to `depth` symbols. The text is in a
  // vocabulary's symbols, and begins with at least `depth` of kStart.
  ContextTree(String text, size_t depth);

  // Calls visit(length, counts) for each context before `*next` that the text has, from the empty
  // one on. There must be `depth` symbols before it.
  template <typename Visit>
  void ForEachContext(const Symbol* next, Visit visit) const {
    Node* node = &root_;
    for (size_t length = 0; node->begin < node->end; ++length) {
      std::call_once(node->is_counted, [&] { Count(*node, length); });
      const Tally* follower = Find(node->followers, *next);
      visit(length, Counts{node->end - node->begin, uint32_t(node->followers.size()),
                           follower ? follower->count : 0});
      const Tally* earlier = length < depth_ ? Find(node->earlier, *(next - length - 1)) : nullptr;
      if (!earlier) return;
      node = &node->children[earlier - node->earlier.data()];
    }
  }

 private:
  struct Tally {
    Symbol symbol;
    uint32_t count;
  };
  using Tallies = std::vector<Tally>;  // In rising order of symbol.

  struct Node {
    uint32_t begin = 0, end = 0;  // Its stretch of `positions_`.
    std::once_flag is_counted;
    Tallies followers, earlier;
    std::unique_ptr<Node[]> children;  // One for each of the `earlier` symbols.
  };

  static const Tally* Find(const Tallies& tallies, Symbol symbol) {
    const auto found = std::partition_point(tallies.begin(), tallies.end(),
                                            [&](Tally each) { return each.symbol < symbol; });
    return found != tallies.end() && found->symbol == symbol ? &*found : nullptr;
  }

  // The symbols that stand `back` places before a node's positions.
  Tallies TallyAt(const Node& node, size_t back) const;
  void Count(Node& node, size_t length) const;

  String text_;
  size_t depth_;
  Symbol symbols_ = 0;                       // More than any in the text.
  mutable std::vector<uint32_t> positions_;  // Counting a node groups its stretch by child.
  mutable Node root_;
};

}  // namespace stringbp::edit
