// OpenFst's binary files.
#include "openfst/files.h"

#include "bindings/bindings.h"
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

}  // namespace

void BindFiles(py::module_& module) {
  module.def("openfst_path", [] { return py::bytes(OpenFstPath()); });
  module.def("read_fst", [](std::string_view bytes) {
    FstFile file = WithoutGil([&] { return ReadFst(bytes); });
    return py::make_tuple(std::move(file.machine), ToDict(file.input_symbols),
                          ToDict(file.output_symbols));
  });
  module.def("write_fst", [](const Machine& machine, const std::optional<SymbolTable>& inputs,
                             const std::optional<SymbolTable>& outputs, std::string_view arc_type) {
    return py::bytes(WithoutGil([&] { return WriteFst({machine, inputs, outputs}, arc_type); }));
  });
}

}  // namespace stringbp
