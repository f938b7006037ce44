// A model's own numbering of symbols, in order of first appearance, so that its weights do not
// depend on the labels that tokens have in one process.
#pragma once

#include "base/index_map.h"
#include "base/strings.h"

namespace stringbp::edit {

inline constexpr Symbol kOutside = 0;  // Beyond either end of a word.
inline constexpr Symbol kStart = 1;
inline constexpr Symbol kEnd = 2;
inline constexpr Symbol kUnknown = 3;
inline constexpr Symbol kFirstSymbol = 4;

class Vocabulary {
 public:
  String Learn(StringView labels) {
    String word(labels);
    for (Symbol& symbol : word) {
      const Symbol label = symbol;
      symbol = symbols_.Insert(label, size());
      if (symbol == size()) labels_ += label;
    }
    return word;
  }

  // An unseen symbol keeps its label under a flag, so that it can still be copied.
  String Encode(StringView labels) const {
    String word(labels);
    for (Symbol& symbol : word) {
      const uint32_t* found = symbols_.Get(symbol);
      symbol = found ? *found : symbol | kUnseenFlag;
    }
    return word;
  }

  String Decode(StringView symbols) const {
    String word(symbols);
    for (Symbol& symbol : word) {
      symbol = symbol & kUnseenFlag ? symbol & ~kUnseenFlag : labels_[symbol - kFirstSymbol];
    }
    return word;
  }

  // The symbol as features see it: below size(), with all unseen symbols alike.
  static Symbol Known(Symbol symbol) { return symbol & kUnseenFlag ? kUnknown : symbol; }

  Symbol size() const { return kFirstSymbol + labels_.size(); }

 private:
  static constexpr Symbol kUnseenFlag = 0x80000000;

  IndexMap symbols_;
  String labels_;
};

}  // namespace stringbp::edit
