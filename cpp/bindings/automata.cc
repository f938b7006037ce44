// Machines and the general operations on them.
#include "automata/machine.h"
#include "base/errors.h"
#include "bindings/bindings.h"

namespace stringbp {
namespace {

Machine MakeMachine(const Array<State>& sources, const Array<State>& targets,
                    const Array<uint32_t>& inputs, const Array<uint32_t>& outputs,
                    const Array<double>& log_weights, const Array<double>& log_finals,
                    State start) {
  Machine machine{std::vector<Arc>(sources.size()), ToVector(log_finals), start};
  for (const auto size : {targets.size(), inputs.size(), outputs.size(), log_weights.size()}) {
    if (size != sources.size()) throw InputError("the arrays of arcs differ in length");
  }
  for (size_t i = 0; i < machine.arcs.size(); ++i) {
    machine.arcs[i] = {sources.data()[i], targets.data()[i], inputs.data()[i], outputs.data()[i],
                       log_weights.data()[i]};
  }
  Validate(machine);
  return machine;
}

template <class T, class Field>
Array<T> Column(const Machine& machine, Field Arc::* field) {
  Array<T> column(machine.arcs.size());
  T* next = column.mutable_data();
  for (const Arc& arc : machine.arcs) *next++ = arc.*field;
  return column;
}

// The arguments of MakeMachine.
py::tuple Arrays(const Machine& machine) {
  return py::make_tuple(
      Column<State>(machine, &Arc::source), Column<State>(machine, &Arc::target),
      Column<uint32_t>(machine, &Arc::input), Column<uint32_t>(machine, &Arc::output),
      Column<double>(machine, &Arc::log_weight), ToArray(machine.log_finals), machine.start);
}

}  // namespace

void BindAutomata(py::module_& module) {
  py::class_<Machine, SharedMachine>(module, "Machine")
      .def(py::init(&MakeMachine))
      .def("arrays", Arrays)
      .def("labels",
           [](const Machine& machine, bool output) {
             const String symbols = Symbols(machine, output ? &Arc::output : &Arc::input);
             return ToArray(std::vector<uint32_t>(symbols.begin(), symbols.end()));
           })
      .def_property_readonly("num_states", &Machine::num_states)
      .def_property_readonly("num_arcs", [](const Machine& self) { return self.arcs.size(); });
}

}  // namespace stringbp
