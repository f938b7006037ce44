// Messages through any transducer: listed in full where the paths are few, fused where that works,
// and otherwise composed explicitly.
#pragma once

#include <optional>
#include <vector>

#include "kernels/acceptor_lattice.h"
#include "kernels/channel.h"

namespace stringbp {

// The k best strings; nothing if the mass is infinite.
std::optional<StringList> Propose(const IndexedAcceptor& message, size_t k);
std::optional<StringList> Propose(const Channel& channel, const StringList& inputs, size_t k,
                                  double tolerance);

// The log weight of each candidate. See search.h for `known` and `tolerance`.
std::vector<double> Score(const IndexedAcceptor& message, const StringList& candidates);
std::vector<double> Score(const Channel& channel, const StringList& inputs,
                          const StringList& candidates, const StringList& known, double tolerance);

// The log of the sum over all outputs.
double LogTotal(const Channel& channel, const StringList& inputs);
// The total for each input alone, leaving out its own weight.
std::vector<double> LogTotalOfEach(const Channel& channel, const StringList& inputs);

// The exact message, as an acceptor.
Machine Send(const Channel& channel, const StringList& inputs);
Machine Send(const Machine& transducer, Side input, const Machine& inputs);

}  // namespace stringbp
