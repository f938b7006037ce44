// Machines and the general operations on them.
#include "automata/build.h"
#include "automata/tapes.h"
#include "base/errors.h"
#include "bindings/bindings.h"
#include "openfst/algorithms.h"
#include "sums/cycles.h"
#include "sums/forward_backward.h"
#include "sums/ngram.h"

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

String ToString(const Array<uint32_t>& labels) {
  return {labels.data(), labels.data() + labels.size()};
}

std::vector<uint32_t> ToNumbers(const String& labels) { return {labels.begin(), labels.end()}; }

std::optional<std::vector<double>> SolveWithScipy(const LinearSystem& system) {
  const py::gil_scoped_acquire gil;
  const py::object solution = py::module_::import("stringbp.automata.solver")
                                  .attr("solve")(ToArray(system.rows), ToArray(system.columns),
                                                 ToArray(system.weights), ToArray(system.exits));
  if (solution.is_none()) return std::nullopt;
  return ToVector(solution.cast<Array<double>>());
}

void BindMachine(py::module_& module) {
  py::class_<Machine, SharedMachine>(module, "Machine")
      .def(py::init(&MakeMachine))
      .def_static("from_strings", FromStrings, ReleaseGil())
      .def("arrays", Arrays)
      .def("copy", [](const Machine& self) { return self; })
      .def("labels",
           [](const Machine& self, bool output) { return ToNumbers(Labels(self, Tape(output))); })
      .def("relabel",
           [](Machine& self, bool output, const Array<uint32_t>& from, const Array<uint32_t>& to) {
             Relabel(self, Tape(output), ToString(from), ToString(to));
           })
      .def("tape_labels",
           [](const Machine& self) {
             const auto [inputs, outputs] = LabelsOfTapes(self);
             return std::array{ToNumbers(inputs), ToNumbers(outputs)};
           })
      .def("relabel_tapes",
           [](Machine& self, const std::array<Array<uint32_t>, 2>& from,
              const std::array<Array<uint32_t>, 2>& to) {
             RelabelTapes(self, {ToString(from[0]), ToString(from[1])},
                          {ToString(to[0]), ToString(to[1])});
           })
      .def("is_acceptor",
           [](const Machine& self) {
             return std::all_of(self.arcs.begin(), self.arcs.end(),
                                [](const Arc& arc) { return arc.input == arc.output; });
           })
      .def_property_readonly("num_states", &Machine::num_states)
      .def_property_readonly("num_arcs", [](const Machine& self) { return self.arcs.size(); })
      .def("project", [](const Machine& self, bool output) { return Project(self, Tape(output)); })
      .def("trim", Trim, ReleaseGil())
      .def("invert", Invert, ReleaseGil())
      .def("scale", Scale, ReleaseGil())
      .def("union", Union, ReleaseGil())
      .def("concatenate", Concatenate, ReleaseGil())
      .def("compose", Compose, ReleaseGil())
      .def("log_total", LogTotal, ReleaseGil())
      .def("diverges", Diverges, ReleaseGil())
      .def("log_path_count", LogPathCount, ReleaseGil());
}

}  // namespace

void BindAutomata(py::module_& module) {
  SetSparseSolver(SolveWithScipy);
  BindMachine(module);
  module.attr("FIRST_TOKEN") = uint32_t{kFirstToken};
  module.attr("MAX_ARCS") = kMaxArcs;
  module.def("best_path", [](const Machine& acceptor, Kind kind) -> py::object {
    const auto best = WithoutGil([&] { return BestPath(acceptor); });
    if (!best) return py::none();
    return py::make_tuple(Decode(best->first, kind), best->second);
  });
  module.def("sample", [](const Machine& acceptor, Kind kind, size_t count, uint64_t seed) {
    py::list texts;
    for (const String& string : WithoutGil([&] { return Sample(acceptor, count, seed); })) {
      texts.append(Decode(string, kind));
    }
    return texts;
  });
  module.def("arc_posteriors",
             [](const Machine* left, const Machine& middle, const Machine* right) {
               return ToArray(WithoutGil([&] { return ArcPosteriors(left, middle, right); }));
             });
  module.def("ngram_model", [](const Machine& acceptor, int order, const Array<uint32_t>& labels,
                               double smoothing) {
    const String alphabet = ToString(labels);
    return WithoutGil([&] { return NgramModel(acceptor, order, alphabet, smoothing); });
  });
}

}  // namespace stringbp
