// Which copy of OpenFst is in use.
#pragma once

#include <string>

namespace stringbp {

// The path of the shared library that this module's calls to OpenFst go to.
std::string OpenFstPath();

}  // namespace stringbp
