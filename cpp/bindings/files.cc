// OpenFst's binary files, and the special symbols of other toolkits.
#include "openfst/files.h"

#include "automata/special_symbols.h"
#include "bindings/bindings.h"
#include "openfst/algorithms.h"
#include "openfst/library.h"

namespace stringbp {
namespace {

// The names stay bytes, since a file need not hold UTF-8.
std::optional<py::dict> ToDict(const std::optional<SymbolTable>& symbols) {
  if (!symbols) return std::nullopt;
  py::dict table;
  for (const auto& [key, text] : *symbols) table[py::int_(key)] = py::bytes(text);
  return table;
}

using LabelLists = std::unordered_map<uint32_t, std::vector<uint32_t>>;

Spellings ToSpellings(const LabelLists& lists) {
  Spellings spellings;
  for (const auto& [label, list] : lists) spellings[label].assign(list.begin(), list.end());
  return spellings;
}

}  // namespace

void BindFiles(py::module_& module) {
  module.def("openfst_path", [] { return py::bytes(OpenFstPath()); });
  module.def("read_fst", [](std::string_view bytes, size_t begin) {
    FstFile file = WithoutGil([&] { return ReadFst(bytes, begin); });
    return py::make_tuple(std::move(file.machine), ToDict(file.input_symbols),
                          ToDict(file.output_symbols), file.end);
  });
  module.def("spell", [](const Machine& machine, const LabelLists& inputs,
                         const LabelLists& outputs) {
    return WithoutGil([&] { return Spell(machine, ToSpellings(inputs), ToSpellings(outputs)); });
  });
  module.def("obey_flags", [](const Machine& machine,
                              const std::unordered_map<uint32_t, std::vector<int32_t>>& effects) {
    return WithoutGil([&] { return Trim(ObeyFlags(machine, {effects.begin(), effects.end()})); });
  });
  module.def("write_fst", [](const Machine& machine, const std::optional<SymbolTable>& inputs,
                             const std::optional<SymbolTable>& outputs, std::string_view arc_type) {
    return py::bytes(WithoutGil([&] { return WriteFst({machine, inputs, outputs}, arc_type); }));
  });
}

}  // namespace stringbp
