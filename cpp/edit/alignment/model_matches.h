// Which symbols of two words a trained edit model matches.
#pragma once

#include "edit/alignment/match_lattice.h"
#include "edit/model.h"

namespace stringbp::edit {

// The probability of each match: the mean over the model's lattices for the two directions or, if
// neither can write the other word, that under its edit costs. An unknown column is -1.
MatchMatrix MatchPosteriorsUnder(const Model& model, StringView x, int x_column, StringView y,
                                 int y_column);

}  // namespace stringbp::edit
