// Concatenation, the search of a product of messages, and the edit model that EM starts with.
#pragma once

#include "bindings/bindings.h"

namespace stringbp {

void BindHiddenStrings(py::module_& module);

}  // namespace stringbp
