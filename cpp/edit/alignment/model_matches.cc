#include "edit/alignment/model_matches.h"

#include <algorithm>

#include "base/log_math.h"

namespace stringbp::edit {
namespace {

// A symbol is matched with the first one that its rewrite writes. Empty if no path writes the
// output.
MatchMatrix LatticeMatches(const EditLattice& lattice, size_t input_size, StringView output) {
  EditLattice paths = Restrict(lattice, output);
  if (Normalize(paths) == kLogZero) return {};
  const std::vector<double> posteriors = ArcPosteriors(paths);
  MatchMatrix matches(input_size * output.size());
  std::vector<size_t> written(paths.states());
  for (size_t layer = 0; layer <= input_size; ++layer) {  // Layer 0 is the first mark's.
    for (int state = paths.first_state[layer]; state < paths.first_state[layer + 1]; ++state) {
      for (int i = paths.first_arc[state]; i < paths.first_arc[state + 1]; ++i) {
        const size_t length = lattice.outputs[lattice.arcs[paths.arcs[i].label].label].size();
        written[paths.arcs[i].to] = written[state] + length;
        if (layer > 0 && length > 0) {
          matches[(layer - 1) * output.size() + written[state]] += posteriors[i];
        }
      }
    }
  }
  return matches;
}

}  // namespace

MatchMatrix MatchPosteriorsUnder(const Model& model, StringView x, int x_column, StringView y,
                                 int y_column) {
  const EditCorpus& corpus = model.corpus();
  const auto by_lattice = [&](StringView input, int source, StringView output, int target) {
    if (std::min(source, target) < 0 || source == target) return MatchMatrix();
    const Form form = corpus.Encode(input);
    const Task task{form, source, target};
    return LatticeMatches(model.basis().Transduce(task, model.weights(), model.fold()),
                          input.size(), corpus.vocabulary().Encode(output));
  };
  const MatchMatrix forward = by_lattice(x, x_column, y, y_column);
  const MatchMatrix backward = by_lattice(y, y_column, x, x_column);
  if (forward.empty() && backward.empty()) {
    return model.basis().aligner->MatchPosteriors(corpus.vocabulary().Encode(x),
                                                  corpus.vocabulary().Encode(y));
  }
  MatchMatrix mean(x.size() * y.size());
  for (size_t cell = 0; cell < mean.size(); ++cell) {
    if (!forward.empty()) mean[cell] += forward[cell];
    if (!backward.empty()) mean[cell] += backward[cell % y.size() * x.size() + cell / y.size()];
    mean[cell] /= !forward.empty() + !backward.empty();
  }
  return mean;
}

}  // namespace stringbp::edit
