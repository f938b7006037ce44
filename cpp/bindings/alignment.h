// Adds multiple alignment to the module.
#pragma once

#include "bindings/bindings.h"

namespace stringbp {

void BindAlignment(py::module_& module);

}  // namespace stringbp
