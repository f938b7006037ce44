// The labels of a machine's tapes. A pass over a million arcs is bound by the speed of memory, so
// these do both tapes in one.
#pragma once

#include <array>

#include "automata/machine.h"

namespace stringbp {

// Something for the input tape, and for the output tape.
using TapeLabels = std::array<String, 2>;

// As Labels and Relabel.
TapeLabels LabelsOfTapes(const Machine& machine);
void RelabelTapes(Machine& machine, const TapeLabels& from, const TapeLabels& to);

}  // namespace stringbp
