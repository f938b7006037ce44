// The prefixes of a list of strings.
#pragma once

#include <cstdint>
#include <vector>

#include "base/strings.h"

namespace stringbp {

struct TrieNode {
  Symbol symbol;        // The last of this prefix; epsilon at the root.
  int32_t string;       // The place in the list of the string that ends here, or -1.
  int32_t first_child;  // Children are consecutive, in the order of SymbolLess.
  int32_t end_child;
};

// Nodes are in breadth-first order, so the children of a later node come later. The root is first.
using Trie = std::vector<TrieNode>;

// The strings must be distinct.
Trie BuildTrie(const std::vector<String>& strings);

}  // namespace stringbp
