// The edit lattice of one input: a layer of arcs for each of its positions, where an arc writes a
// string of any length. Who scores the arcs is not this file's concern.
#pragma once

#include <vector>

#include "base/strings.h"

namespace stringbp::edit {

// States are numbered layer by layer from the start, 0. All states of the last layer are final.
struct EditLattice {
  struct Arc {
    int to;
    int label;  // An index into `outputs`.
    double weight;
  };

  std::vector<int> first_state{0, 1};  // By layer, with an end mark.
  std::vector<int> first_arc{0};       // By state that is not final, with an end mark.
  std::vector<Arc> arcs;
  std::vector<String> outputs;

  int layers() const { return first_state.size() - 2; }
  int states() const { return first_state.back(); }
};

// The backward pass: turns each weight into the arc's probability given its state, and returns the
// log of the total weight before. Scaled by layer, so length causes no underflow. O(arcs).
double Normalize(EditLattice& lattice);

// The forward pass: the probability that a path takes each arc of a normalized lattice. O(arcs).
std::vector<double> ArcPosteriors(const EditLattice& lattice);

// The paths that write `output`, which is the sum over hidden alignments. Each arc is labelled with
// the index of its original. Paths that stray over 256 symbols from the diagonal are left out.
EditLattice Restrict(const EditLattice& lattice, StringView output);

// Each arc's expected use, less its expected use in `alignments`, a restriction of the lattice.
// That is the derivative of the output's loss by the arc's score. Both must be normalized.
std::vector<double> SurplusUse(const EditLattice& lattice, const EditLattice& alignments);

}  // namespace stringbp::edit
