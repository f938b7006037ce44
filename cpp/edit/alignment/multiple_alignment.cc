#include "edit/alignment/multiple_alignment.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/log_math.h"
#include "base/parallel.h"

namespace stringbp::edit {
namespace {

constexpr float kNegligible = 0.01;
// Two symbols share a column only if, on average, they are this likely to face each other.
constexpr float kLeastMatch = 0.05;
constexpr size_t kMaxThirds = 16;

using Matrix = std::vector<float>;
using Matches = std::vector<std::vector<Matrix>>;  // By first and second word.

Matches PairwiseMatches(const PairPosteriors& posteriors, size_t count) {
  Matches matches(count);
  for (size_t a = 0; a < count; ++a) {
    CheckInterrupt();
    for (size_t b = 0; b < count; ++b) matches[a].push_back(a == b ? Matrix() : posteriors(a, b));
  }
  return matches;
}

// A symbol faces the first one that its rewrite writes. Empty if no path writes the output.
Matrix LatticeMatches(const EditLattice& lattice, size_t input_size, StringView output) {
  EditLattice paths = Restrict(lattice, output);
  if (Normalize(paths) == kLogZero) return {};
  const std::vector<double> posteriors = ArcPosteriors(paths);
  Matrix matches(input_size * output.size());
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

// If i faces k and k faces j, that speaks for i posteriors j.
Matrix ThroughThirds(const Matches& matches, const std::vector<String>& words, size_t a, size_t b) {
  CheckInterrupt();
  const size_t width = words[b].size(), step = words.size() / kMaxThirds + 1;
  Matrix sum = matches[a][b];
  for (float& value : sum) value *= 2;
  float votes = 2;
  for (size_t c = 0; c < words.size(); c += step) {
    if (c == a || c == b) continue;
    ++votes;
    const Matrix &left = matches[a][c], &right = matches[c][b];
    for (size_t cell = 0; cell < left.size(); ++cell) {
      if (left[cell] < kNegligible) continue;
      const size_t i = cell / words[c].size(), k = cell % words[c].size();
      for (size_t j = 0; j < width; ++j) sum[i * width + j] += left[cell] * right[k * width + j];
    }
  }
  for (float& value : sum) value /= votes;
  return sum;
}

// Words that are aligned with each other already.
struct Group {
  std::vector<size_t> members;
  size_t columns;
};

// Aligns the columns of two groups, moves their words' places to suit, and returns the union.
Group Merge(const Group& first, const Group& second, const Matches& matches, Places& places) {
  const size_t width = second.columns + 1;
  Matrix gain((first.columns + 1) * width,
              -kLeastMatch * first.members.size() * second.members.size());
  for (const size_t a : first.members) {
    for (const size_t b : second.members) {
      const float* match = matches[a][b].data();
      for (const int i : places[a]) {
        for (const int j : places[b]) gain[(i + 1) * width + j + 1] += *match++;
      }
    }
  }
  Matrix best(gain.size());
  for (size_t i = 1; i <= first.columns; ++i) {
    for (size_t cell = i * width + 1; cell < (i + 1) * width; ++cell) {
      best[cell] =
          std::max({best[cell - width], best[cell - 1], best[cell - width - 1] + gain[cell]});
    }
  }

  // Walks back, numbering the merged columns from the right.
  std::vector<int> of_first(first.columns), of_second(second.columns);
  int count = 0;
  for (size_t i = first.columns, j = second.columns; i + j > 0; ++count) {
    const size_t cell = i * width + j;
    const bool skips_second = j > 0 && best[cell] == best[cell - 1];
    const bool skips_first = !skips_second && best[cell] == best[cell - width];
    if (!skips_second) of_first[--i] = count;
    if (!skips_first) of_second[--j] = count;
  }
  Group merged{{}, size_t(count)};
  for (const auto& [group, moved] :
       {std::pair(&first, &of_first), std::pair(&second, &of_second)}) {
    for (const size_t member : group->members) {
      for (int& place : places[member]) place = count - 1 - (*moved)[place];
      merged.members.push_back(member);
    }
  }
  return merged;
}

}  // namespace

PairPosteriors PosteriorsUnder(const Model& model, const std::vector<int>& columns,
                               const std::vector<String>& words) {
  const EditCorpus& corpus = model.corpus();
  std::vector<Form> forms;
  for (const String& word : words) forms.push_back(corpus.Encode(corpus.vocabulary().Decode(word)));
  Matches by_lattice = PairwiseMatches(
      [&](size_t a, size_t b) -> Matrix {
        if (std::min(columns[a], columns[b]) < 0 || columns[a] == columns[b]) return {};
        const Task task{forms[a], columns[a], columns[b]};
        return LatticeMatches(model.basis().Transduce(task, model.weights(), model.fold()),
                              words[a].size(), words[b]);
      },
      words.size());
  return [&model, &words, by_lattice = std::move(by_lattice)](size_t a, size_t b) {
    Matrix mean = model.basis().aligner->MatchPosteriors(words[a], words[b]);
    const Matrix &forward = by_lattice[a][b], &backward = by_lattice[b][a];
    const size_t height = words[a].size(), width = words[b].size();
    for (size_t cell = 0; cell < mean.size(); ++cell) {
      if (!forward.empty()) mean[cell] += forward[cell];
      if (!backward.empty()) mean[cell] += backward[cell % width * height + cell / width];
      mean[cell] /= 1 + !forward.empty() + !backward.empty();
    }
    return mean;
  };
}

Places AlignAll(const PairPosteriors& posteriors, const std::vector<String>& words) {
  const size_t count = words.size();
  const Matches direct = PairwiseMatches(posteriors, count);
  Matches matches(count);
  // How sure each pair's alignment is; then, summed, that of each pair of groups.
  std::vector<std::vector<double>> likeness(count);
  Places places;
  std::vector<Group> groups;
  for (size_t a = 0; a < count; ++a) {
    for (size_t b = 0; b < count; ++b) {
      const Matrix& match =
          matches[a].emplace_back(a == b ? Matrix() : ThroughThirds(direct, words, a, b));
      const double squares = std::inner_product(match.begin(), match.end(), match.begin(), 0.0);
      likeness[a].push_back(squares / (1 + words[a].size() + words[b].size()));
    }
    places.emplace_back(words[a].size());
    std::iota(places[a].begin(), places[a].end(), 0);
    groups.push_back({{a}, words[a].size()});
  }

  for (size_t merges = 1; merges < count; ++merges) {
    CheckInterrupt();
    size_t kept = 0, gone = 0;
    double best = -1;
    for (size_t a = 0; a < count; ++a) {
      for (size_t b = a + 1; b < count; ++b) {
        const size_t pairs = groups[a].members.size() * groups[b].members.size();
        if (pairs > 0 && likeness[a][b] / pairs > best)
          best = likeness[a][b] / pairs, kept = a, gone = b;
      }
    }
    groups[kept] = Merge(groups[kept], groups[gone], matches, places);
    groups[gone] = {};
    for (size_t c = 0; c < count; ++c) likeness[c][kept] = likeness[kept][c] += likeness[gone][c];
  }
  return places;
}

}  // namespace stringbp::edit
