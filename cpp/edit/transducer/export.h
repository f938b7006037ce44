// An edit model as ordinary finite-state machines.
#pragma once

#include "automata/machine.h"
#include "edit/model.h"

namespace stringbp::edit {

// Adds to an acceptor, from its start, the outputs of a prediction, each times exp(log_weight).
void AddOutputs(const Prediction& prediction, double log_weight, const Vocabulary& vocabulary,
                Machine& acceptor);

// The log-linear part as one transducer over the symbols seen in training, which gives each pair
// of strings its unnormalized weight. A state is a window of the input and a History, so the size
// is exponential in the window. Throws InputError unless all templates are local, and BudgetError
// past 20 million arcs.
Machine ToTransducer(const Model& model, int source, int target);

// The log of that weight, from the model itself.
double UnnormalizedLogWeight(const Model& model, const Task& task, StringView output);

}  // namespace stringbp::edit
