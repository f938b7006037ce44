#include <fst/connect.h>
#include <fst/dfs-visit.h>

#include "openfst/algorithms.h"
#include "openfst/convert.h"

namespace stringbp {

Machine Trim(const Machine& machine) {
  LogFst trimmed = ToFst(machine);
  fst::Connect(&trimmed);
  return FromFst(trimmed);
}

std::vector<int32_t> Components(const Machine& machine) {
  std::vector<int32_t> components;
  uint64_t properties = 0;
  fst::SccVisitor<fst::Log64Arc> visitor(&components, nullptr, nullptr, &properties);
  fst::DfsVisit(ToFst(machine), &visitor);
  return components;
}

}  // namespace stringbp
