// The label of each symbol. Characters, bytes and tokens have a range each.
#pragma once

#include <string>
#include <string_view>

#include "base/strings.h"

namespace stringbp {

enum class Kind { kChar, kByte, kToken };

inline constexpr Symbol kEpsilon = 0;
inline constexpr Symbol kFirstChar = 1;
inline constexpr Symbol kFirstByte = kFirstChar + 0x110000;
inline constexpr Symbol kFirstToken = kFirstByte + 0x100;

inline Kind KindOf(Symbol symbol) {
  return symbol >= kFirstToken ? Kind::kToken : symbol >= kFirstByte ? Kind::kByte : Kind::kChar;
}

// The label of a token, given in UTF-8. It is valid in this process only, and depends on the order
// in which tokens were first seen: neither store it nor let it decide an order.
Symbol TokenLabel(std::string_view text);

// The inverse of TokenLabel. The reference stays valid.
const std::string& TokenText(Symbol token);

// Orders symbols by their text, epsilon first.
inline bool SymbolLess(Symbol a, Symbol b) {
  return a >= kFirstToken && b >= kFirstToken ? a != b && TokenText(a) < TokenText(b) : a < b;
}

// The lexicographic order under SymbolLess, which breaks all ties between strings.
bool TextLess(StringView a, StringView b);

}  // namespace stringbp
