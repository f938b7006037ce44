#include "edit/transducer/lattice.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/log_math.h"

namespace stringbp::edit {
namespace {

constexpr long kMaxDrift = 256;

// Pieces are a symbol or two long, too short to be worth a call of memcmp.
bool StartsWith(StringView text, StringView piece) {
  size_t i = 0;
  while (i < piece.size() && i < text.size() && piece[i] == text[i]) ++i;
  return i == piece.size();
}

}  // namespace

double Normalize(EditLattice& lattice) {
  std::vector<double> backward(lattice.states(), 1);
  double log_total = 0, scale = 1;
  for (int layer = lattice.layers(); layer-- > 0;) {
    const int begin = lattice.first_state[layer], end = lattice.first_state[layer + 1];
    double largest = 0;
    for (int state = begin; state < end; ++state) {
      const auto first = lattice.arcs.begin() + lattice.first_arc[state];
      const auto last = lattice.arcs.begin() + lattice.first_arc[state + 1];
      double sum = 0;
      for (auto arc = first; arc != last; ++arc) sum += arc->weight *= backward[arc->to];
      if (sum < 1e-300) sum = 0;  // Its inverse would overflow.
      const double inverse = sum > 0 ? 1 / sum : 0;
      for (auto arc = first; arc != last; ++arc) arc->weight *= inverse;
      backward[state] = sum;
      largest = std::max(largest, sum);
    }
    if (largest == 0) return kLogZero;
    for (int state = begin; state < end; ++state) backward[state] /= largest;
    if (scale * largest < 1e-200 || scale > 1e100) log_total += std::log(std::exchange(scale, 1));
    scale *= largest;
  }
  return log_total + std::log(scale);
}

std::vector<double> ArcPosteriors(const EditLattice& lattice) {
  std::vector<double> forward(lattice.states()), posteriors(lattice.arcs.size());
  forward[0] = 1;
  for (size_t state = 0; state + 1 < lattice.first_arc.size(); ++state) {
    for (int i = lattice.first_arc[state]; i < lattice.first_arc[state + 1]; ++i) {
      posteriors[i] = forward[state] * lattice.arcs[i].weight;
      forward[lattice.arcs[i].to] += posteriors[i];
    }
  }
  return posteriors;
}

EditLattice Restrict(const EditLattice& lattice, StringView output) {
  struct Origin {
    int state;
    long written;
  };
  const long length = output.size(), layers = lattice.layers();
  const long drift = kMaxDrift + std::abs(length - layers);
  EditLattice result;
  result.first_state.reserve(layers + 2);
  result.first_arc.reserve(4 * layers);
  result.arcs.reserve(4 * layers);
  std::vector<Origin> origins{{0, 0}};
  origins.reserve(4 * layers);
  std::vector<int> state_of;  // By (written, state within its layer); stale below `fresh`.
  for (long layer = 0; layer < layers; ++layer) {
    const int next = lattice.first_state[layer + 1], width = lattice.first_state[layer + 2] - next;
    const int fresh = origins.size();
    if (state_of.size() < size_t(length + 1) * width) state_of.resize(2 * (length + 1) * width);
    for (int state = result.first_state[layer]; state < fresh; ++state) {
      const auto [from, written] = origins[state];
      const StringView rest = output.substr(written);
      for (int i = lattice.first_arc[from]; i < lattice.first_arc[from + 1]; ++i) {
        const EditLattice::Arc& arc = lattice.arcs[i];
        const String& piece = lattice.outputs[arc.label];
        if (!StartsWith(rest, piece)) continue;
        const long reached = written + piece.size();
        if (layer + 1 == layers ? reached != length : std::abs(reached - layer) > drift) continue;
        int& to = state_of[reached * width + arc.to - next];
        if (to < fresh) {
          to = origins.size();
          origins.push_back({arc.to, reached});
        }
        result.arcs.push_back({to, i, arc.weight});
      }
      result.first_arc.push_back(result.arcs.size());
    }
    result.first_state.push_back(origins.size());
    if (origins.size() == size_t(fresh)) break;  // No path is left.
  }
  return result;
}

std::vector<double> SurplusUse(const EditLattice& lattice, const EditLattice& alignments) {
  std::vector<double> surplus = ArcPosteriors(lattice);
  const std::vector<double> uses = ArcPosteriors(alignments);
  for (size_t i = 0; i < uses.size(); ++i) surplus[alignments.arcs[i].label] -= uses[i];
  return surplus;
}

}  // namespace stringbp::edit
