// The grid of alignments of two strings as a lattice, so that the lattice's sums serve it.
#pragma once

#include <algorithm>

#include "base/append.h"
#include "edit/transducer/lattice.h"

namespace stringbp::edit {

// A move consumes a symbol of the first string, of both, or of the second.
enum class Move { kFirst, kBoth, kSecond };

inline constexpr int kNoMove = -1;

// Fills `grid` with the paths from (0, 0) to (n, m). The move from (i, j) gets the label
// label(i, j, move) and the weight weight(label), or is left out if its label is kNoMove. Arcs that
// only pass a path on have that label too. O(n m).
template <typename Label, typename Weight>
void BuildEditGrid(int n, int m, Label label, Weight weight, EditLattice& grid) {
  grid.first_state = {0, 1}, grid.first_arc = {0}, grid.arcs.clear();
  // A layer has the cells with one value of i + j, then a state for each diagonal move over it.
  std::vector<int> passing, next_passing;  // The i at which each such move lands.
  for (int layer = 0; layer < n + m; ++layer) {
    const int next_least = std::max(layer + 1 - m, 0), first_cell = grid.states() - next_least;
    const int first_passing = first_cell + std::min(layer + 1, n) + 1;
    next_passing.clear();
    for (int i = std::max(layer - m, 0); i <= std::min(layer, n); ++i) {
      const int j = layer - i;
      const auto add = [&](Move move, int to) {
        const int number = label(i, j, move);
        if (number != kNoMove) Append(grid.arcs, {to, number, weight(number)});
        return number != kNoMove;
      };
      if (i < n) add(Move::kFirst, first_cell + i + 1);
      if (j < m) add(Move::kSecond, first_cell + i);
      if (i < n && j < m && add(Move::kBoth, first_passing + next_passing.size())) {
        next_passing.push_back(i + 1);
      }
      grid.first_arc.push_back(grid.arcs.size());
    }
    for (const int i : passing) {
      Append(grid.arcs, {first_cell + i, kNoMove, 1});
      grid.first_arc.push_back(grid.arcs.size());
    }
    grid.first_state.push_back(first_passing + next_passing.size());
    passing.swap(next_passing);
  }
}

}  // namespace stringbp::edit
