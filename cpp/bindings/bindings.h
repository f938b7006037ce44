// Each function adds one concern's classes and functions to the module.
#pragma once

#include <pybind11/pybind11.h>

namespace stringbp {

namespace py = pybind11;

using ReleaseGil = py::call_guard<py::gil_scoped_release>;

}  // namespace stringbp
