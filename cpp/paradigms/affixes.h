// Finds the stems of forms that stand alone in their rows, so that no pair shows what changes.
#pragma once

#include <cstdint>
#include <vector>

#include "base/strings.h"

namespace stringbp::paradigms {

// A form whose stem runs from `begin` up to `end`.
struct AffixedForm {
  String form;
  int column;
  size_t begin = 0, end = 0;

  StringView prefix() const { return StringView(form).substr(0, begin); }
  StringView stem() const { return StringView(form).substr(begin, end - begin); }
  StringView suffix() const { return StringView(form).substr(end); }
};

// Sets each form's stem, by EM. A form is a prefix, a hidden stem and a suffix. Stems come from one
// trigram model for the whole table, and affixes from a Dirichlet process for each column. So
// whatever tells a column's forms from the others' ends up in its affixes.
void FindStems(std::vector<AffixedForm>& forms);

// A guess at the same word in another column: its stem between the affixes of one of the `donors`,
// drawn at odds that grow with the ending that their stems share.
String Reinflect(const AffixedForm& word, const std::vector<const AffixedForm*>& donors,
                 uint64_t seed);

}  // namespace stringbp::paradigms
