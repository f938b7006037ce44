// Each function adds one concern's classes and functions to the module.
#pragma once

#include <pybind11/pybind11.h>

#include "base/parallel.h"
#include "bindings/convert.h"

namespace stringbp {

namespace py = pybind11;

using ReleaseGil = py::call_guard<py::gil_scoped_release>;

// For work whose result must then be converted with the GIL held.
template <class Work>
auto WithoutGil(Work work) {
  const py::gil_scoped_release release;
  return work();
}

// The results of work(i) for each i below `count`, found in parallel.
template <class Work>
auto MapWithoutGil(size_t count, int threads, Work work) {
  const py::gil_scoped_release release;
  std::vector<decltype(work(0))> results(count);
  ParallelFor(count, threads, [&](size_t i) { results[i] = work(i); });
  return results;
}

void BindStrings(py::module_& module);
void BindAutomata(py::module_& module);
void BindFiles(py::module_& module);
void BindKernels(py::module_& module);
void BindOptimization(py::module_& module);
void BindInference(py::module_& module);
void BindHiddenStrings(py::module_& module);
void BindParadigms(py::module_& module);
void BindPatterns(py::module_& module);
void BindCombination(py::module_& module);
void BindEdit(py::module_& module);
void BindAlignment(py::module_& module);
void BindEdges(py::module_& module);
void BindDecoder(py::module_& module);
void BindNeural(py::module_& module);
void BindTagging(py::module_& module);
void BindTaggingInputs(py::module_& module);

}  // namespace stringbp
