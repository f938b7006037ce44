// The messages of a conditional p(output | input), from what it says of each input alone.
#pragma once

#include <utility>
#include <vector>

#include "base/strings.h"

namespace stringbp {

// The k heaviest outputs, down to `beam` times the best, given each input's own best outputs. A
// null list adds nothing.
StringList PoolOutputs(const StringList& inputs, const std::vector<const StringList*>& outputs,
                       size_t k, double beam);

// The candidates of a variable whose neighbours are all observed: the strings that PoolOutputs
// keeps of each list, in order of first appearance, with weight 1.
using OutputsWithBeam = std::pair<const StringList*, double>;
StringList UniteOutputs(const std::vector<OutputsWithBeam>& outputs, size_t k);

// The log message through the potential p(output | input) + floor. `log_probabilities` has a row
// for each input and a column for each output. `incoming` is the message from the inputs if
// `to_output`, or else from the outputs, and the other side has `count` strings.
std::vector<double> SumMessage(const double* log_probabilities, const StringList& incoming,
                               size_t count, bool to_output, double floor);

}  // namespace stringbp
