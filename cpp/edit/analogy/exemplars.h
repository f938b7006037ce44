// The known pairs of forms that an input might follow, weighted by their likeness to it.
#pragma once

#include <array>
#include <vector>

#include "edit/analogy/analogy.h"

namespace stringbp::edit {

struct Exemplar {
  const Form *x, *y;
  uint32_t script;
  int prefix;  // How many symbols it shares with the start of the input.
  double mass;
  std::array<uint8_t, 11> features;
};

// Takes the input's neighbours in the orders of endings and of beginnings, so the cost does not
// grow with the corpus. Where those are few, parallel pairs of columns lend theirs.
std::vector<Exemplar> FindExemplars(const EditCorpus& corpus, const Task& task,
                                    const Setting& setting, const Analogy::Weights& weights);

}  // namespace stringbp::edit
