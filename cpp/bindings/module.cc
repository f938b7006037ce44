// The private module stringbp._core.
#include "base/errors.h"
#include "base/parallel.h"
#include "bindings/bindings.h"

namespace stringbp {
namespace {

void Raise(const char* name, const std::exception& error) {
  py::set_error(py::module_::import("stringbp.errors").attr(name), error.what());
}

void TranslateError(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    Raise("InputError", error);
  } catch (const DivergenceError& error) {
    Raise("DivergenceError", error);
  } catch (const ImpossibleError& error) {
    Raise("ImpossibleError", error);
  } catch (const BudgetError& error) {
    Raise("BudgetError", error);
  }
}

void PollSignals() {
  const py::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  module.doc() = "The compiled core of stringbp. Private: use the Python classes.";
  py::register_local_exception_translator(TranslateError);
  SetInterruptPoll(PollSignals);
  BindStrings(module);
  BindAutomata(module);
  BindFiles(module);
  BindKernels(module);
  BindOptimization(module);
  BindInference(module);
  BindHiddenStrings(module);
  BindParadigms(module);
  BindPatterns(module);
  BindCombination(module);
  BindEdit(module);
  BindAlignment(module);
  BindEdges(module);
  BindDecoder(module);
  BindNeural(module);
  BindTaggingInputs(module);
  BindTagging(module);
}

}  // namespace stringbp
