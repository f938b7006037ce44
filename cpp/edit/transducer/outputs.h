// The strings that an edit lattice writes, found and scored by the kernels that serve all machines.
// Lattices are in the symbols of a vocabulary, and the strings here are in labels.
#pragma once

#include <vector>

#include "edit/data/vocabulary.h"
#include "edit/transducer/lattice.h"

namespace stringbp::edit {

// The `count` likeliest strings of a normalized lattice, down to `beam` times the best. Where too
// many prefixes are about equally likely, the search keeps only the most promising.
StringList BestOutputs(const EditLattice& lattice, const Vocabulary& vocabulary, size_t count,
                       double beam);

// The log weight of each output, summed over its alignments.
std::vector<double> ScoreOutputs(const EditLattice& lattice, const Vocabulary& vocabulary,
                                 const StringList& outputs);

inline double ScoreOutput(const EditLattice& lattice, const Vocabulary& vocabulary, String output) {
  return ScoreOutputs(lattice, vocabulary, {{std::move(output)}, {0.0}})[0];
}

}  // namespace stringbp::edit
