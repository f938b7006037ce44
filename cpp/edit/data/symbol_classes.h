// Classes of symbols that behave alike, induced from the words alone so that they serve any script.
#pragma once

#include <cstdint>
#include <vector>

#include "base/strings.h"

namespace stringbp::edit {

// Maps each symbol of a vocabulary to a class. The marks below kFirstSymbol map to themselves.
using SymbolClasses = std::vector<uint32_t>;

// The class that holds the vowels when an alphabetic script is split in two.
inline constexpr uint32_t kVowel = 4;

// Finds the `count` classes that make a class-bigram model of the words likeliest, by the exchange
// algorithm with restarts. They are numbered from kVowel, in falling order of their members' mean
// frequency.
SymbolClasses InduceClasses(const std::vector<StringView>& words, size_t symbols, size_t count);

}  // namespace stringbp::edit
