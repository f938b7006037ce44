#include <fst/compose.h>

#include "openfst/algorithms.h"
#include "openfst/convert.h"

namespace stringbp {
namespace {

// Sorted on `side`, whose symbols become their numbers in `shared`. Arcs that cannot match go.
LogFst ToSortedFst(const Machine& machine, Side side, const SymbolIndex& shared) {
  return ToFst<LogFst>(machine, ArcsBySource(machine, side, shared), [&](Arc arc) {
    const int32_t id = shared.Find(arc.*side);
    if (id == SymbolIndex::kUnknown) arc.log_weight = kLogZero;
    arc.*side = id;
    return arc;
  });
}

}  // namespace

Machine Compose(const Machine& left, const Machine& right) {
  const SymbolIndex shared = left.arcs.size() < right.arcs.size() ? SymbolIndex(left, &Arc::output)
                                                                  : SymbolIndex(right, &Arc::input);
  const fst::CacheOptions keep_last_state_only(true, 0);
  return Trim(FromFst(fst::ComposeFst<fst::Log64Arc>(ToSortedFst(left, &Arc::output, shared),
                                                     ToSortedFst(right, &Arc::input, shared),
                                                     keep_last_state_only)));
}

}  // namespace stringbp
