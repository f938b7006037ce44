#include <sstream>

#include "base/errors.h"
#include "openfst/convert.h"
#include "openfst/files.h"

namespace stringbp {
namespace {

std::unique_ptr<fst::SymbolTable> ToTable(const std::optional<SymbolTable>& symbols) {
  if (!symbols) return nullptr;
  auto table = std::make_unique<fst::SymbolTable>();
  for (const auto& [key, text] : *symbols) table->AddSymbol(text, key);
  return table;
}

template <class FstArc>
std::string Write(const FstFile& file) {
  auto result = ToFst<fst::VectorFst<FstArc>>(file.machine);
  result.SetInputSymbols(ToTable(file.input_symbols).get());
  result.SetOutputSymbols(ToTable(file.output_symbols).get());
  std::ostringstream bytes;
  if (!result.Write(bytes, fst::FstWriteOptions())) throw std::bad_alloc();
  return bytes.str();
}

}  // namespace

std::string WriteFst(const FstFile& file, std::string_view arc_type) {
  if (arc_type == "standard") return Write<fst::StdArc>(file);
  if (arc_type == "log") return Write<fst::LogArc>(file);
  if (arc_type == "log64") return Write<fst::Log64Arc>(file);
  throw InputError("arc_type must be 'standard', 'log' or 'log64', not '" + std::string(arc_type) +
                   "'");
}

}  // namespace stringbp
