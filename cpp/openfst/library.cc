#include "openfst/library.h"

#include <dlfcn.h>
#include <fst/properties.h>

namespace stringbp {

std::string OpenFstPath() {
  // Any function will do that the headers leave to the library.
  Dl_info info;
  return dladdr(reinterpret_cast<void*>(&fst::InvertProperties), &info) ? info.dli_fname : "";
}

}  // namespace stringbp
