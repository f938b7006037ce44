// OpenFst's binary files.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "automata/machine.h"

namespace stringbp {

using SymbolTable = std::vector<std::pair<int64_t, std::string>>;

// The labels of the machine are the file's own numbers, not yet those of symbols.
struct FstFile {
  Machine machine;
  std::optional<SymbolTable> input_symbols, output_symbols;
  size_t end = 0;  // Where reading stopped.
};

// Reads a vector or const machine with standard, log or log64 arcs. Throws InputError for anything
// else, in time and memory linear in the size of the bytes. It starts at `begin`, and leaves what
// follows the machine, since archives hold several.
FstFile ReadFst(std::string_view bytes, size_t begin);

// Writes a vector machine. `arc_type` is "standard", "log" or "log64".
std::string WriteFst(const FstFile& file, std::string_view arc_type);

}  // namespace stringbp
