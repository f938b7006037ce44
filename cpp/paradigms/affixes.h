// Finds the stems of forms that stand alone in their rows, so that no pair shows what changes.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "base/strings.h"

namespace stringbp::paradigms {

// Returns the stem of each form, and a guess for each `wanted` pair of a form's index and another
// column: its stem between the affixes of one of that column's forms.
//
// Stems are found by EM. A form is a prefix, a hidden stem and a suffix. Stems come from one
// trigram model for the whole table, and affixes from a Dirichlet process for each column. So
// whatever tells a column's forms from the others' ends up in its affixes.
std::pair<std::vector<String>, std::vector<String>> Reinflect(
    const std::vector<std::pair<String, int>>& forms_and_columns,
    const std::vector<std::pair<int, int>>& wanted, uint64_t seed);

}  // namespace stringbp::paradigms
