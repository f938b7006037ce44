#include "edit/alignment/segmenter.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/append.h"
#include "base/index_map.h"
#include "base/parallel.h"
#include "edit/data/hashing.h"

namespace stringbp::edit {
namespace {

constexpr size_t kMaxLength = 40;              // Longer pairs cost much, and teach no more.
constexpr int kMaxStretch = 4, kMaxDrift = 3;  // Beyond the given cuts.
constexpr int kIterations = 4;
constexpr float kLeastPosterior = 1e-3;
constexpr float kLeastProbability = 1e-3;
// Where the counts leave it open, an insertion goes with the symbol before it, and so always alike.
constexpr float kEarlyInsertion = 0.02;

// A position writes output[begin, end).
struct Arc {
  uint8_t position, begin, end;
  uint32_t event;  // Numbers the symbol and the stretch.
  float prior, posterior;
};

class Segmenter {
 public:
  explicit Segmenter(const Aligner& aligner) : aligner_(aligner) {}

  // The likely arcs of a pair under the prior, by rising position. They include those of `cuts`.
  std::vector<Arc> Add(WordPair pair, const Cuts& cuts) {
    const String padded = Padded(pair.first);
    const StringView output = pair.second;
    ListArcs(padded, output, cuts);
    SetPosteriors(listed_, [](const Arc& arc) { return arc.prior; });
    std::vector<Arc> arcs;
    for (Arc& arc : listed_) {
      const bool is_given =
          arc.end == cuts[arc.position] && arc.begin == (arc.position ? cuts[arc.position - 1] : 0);
      if (arc.posterior < kLeastPosterior && !is_given) continue;
      uint64_t key = Mix(0, padded[arc.position]);
      for (int i = arc.begin; i < arc.end; ++i) key = Mix(key, output[i]);
      arc.event = events_.Insert(key, counts_.size());
      if (arc.event == counts_.size()) counts_.push_back(0);
      counts_[arc.event] += arc.posterior;
      arcs.push_back(arc);
    }
    return arcs;
  }

  // A step of incremental EM (Neal and Hinton 1998), with the pair's own counts left out.
  void Refit(std::vector<Arc>& arcs) {
    for (const Arc& arc : arcs) counts_[arc.event] -= arc.posterior;
    SetPosteriors(arcs, [&](const Arc& arc) { return Weight(arc); });
    for (const Arc& arc : arcs) counts_[arc.event] += arc.posterior;
  }

  // The path whose arcs have the greatest product of posteriors.
  void SetBestCuts(const std::vector<Arc>& arcs, Cuts& cuts) {
    const Grid grid(arcs);
    std::vector<double> best(grid.size, -1);
    best[0] = 1;
    std::vector<int> begins(grid.size);
    for (const Arc& arc : arcs) {
      if (best[grid.From(arc)] < 0) continue;
      const double weight = best[grid.From(arc)] * arc.posterior;
      if (weight <= best[grid.To(arc)]) continue;
      best[grid.To(arc)] = weight, begins[grid.To(arc)] = arc.begin;
    }
    for (size_t i = cuts.size() - 1; i > 0; --i)
      cuts[i - 1] = begins[(i + 1) * grid.width + cuts[i]];
  }

 private:
  // Numbers the states: so many positions read, and so many symbols written.
  struct Grid {
    explicit Grid(const std::vector<Arc>& arcs)
        : width(arcs.back().end + 1), size((arcs.back().position + 2) * width) {}
    int From(const Arc& arc) const { return arc.position * width + arc.begin; }
    int To(const Arc& arc) const { return (arc.position + 1) * width + arc.end; }
    int width, size;
  };

  double Weight(const Arc& arc) const { return std::max(counts_[arc.event], 0.0) + arc.prior; }

  void ListArcs(StringView padded, StringView output, const Cuts& cuts) {
    const int last = padded.size() - 1, length = output.size();
    listed_.clear();
    std::vector<float> inserted(length), matched(length);
    for (int j = 0; j < length; ++j)
      inserted[j] = aligner_.Probability(0, output[j]) + kLeastProbability;
    for (int position = 0; position <= last; ++position) {
      const bool is_mark = position == 0 || position == last;
      const Symbol symbol = padded[position];
      const float dropped = is_mark ? 1 : aligner_.Probability(symbol, 0) + kLeastProbability;
      for (int j = 0; j < length; ++j)
        matched[j] = is_mark ? 0 : aligner_.Probability(symbol, output[j]) + kLeastProbability;
      const int given = position ? cuts[position - 1] : 0;
      // What follows a copy of the last symbol is a suffix. It stays with the end mark, where it
      // serves words that end in any symbol.
      const bool is_suffix = position == last && given > 0 && output[given - 1] == padded[last - 1];
      const int drift = position == 0 || is_suffix ? 0 : kMaxDrift;
      for (int begin = std::max(given - drift, 0); begin <= std::min(given + drift, length);
           ++begin) {
        const int most = std::max(begin + kMaxStretch, begin == given ? cuts[position] : 0);
        // The probabilities of the stretch if none of its symbols is matched with this one, and if
        // one is.
        float none = 1, one = 0;
        for (int end = begin;; ++end) {
          if (position == last ? end == length : std::abs(end - cuts[position]) <= kMaxDrift) {
            const float prior = std::max(none * dropped + one, 1e-30f);
            listed_.push_back({uint8_t(position), uint8_t(begin), uint8_t(end), 0, prior, 0});
          }
          if (end == std::min(most, length)) break;
          one = one * inserted[end] + none * matched[end] * (end > begin ? kEarlyInsertion : 1);
          none *= inserted[end];
        }
      }
    }
  }

  template <typename WeightOf>
  void SetPosteriors(std::vector<Arc>& arcs, WeightOf weight) {
    CheckInterrupt();
    // A layer has a state for each number of symbols written, but the first has only the start.
    const Grid grid(arcs);
    const auto state = [&](int cell) { return std::max(cell - grid.width + 1, 0); };
    lattice_.first_state = {0}, lattice_.arcs.clear();
    for (int end = grid.width; end <= grid.size; end += grid.width)
      lattice_.first_state.push_back(state(end));
    lattice_.first_arc.assign(state(grid.size - grid.width) + 1, 0);
    for (const Arc& arc : arcs) {
      Append(lattice_.arcs, {state(grid.To(arc)), 0, weight(arc)});
      ++lattice_.first_arc[state(grid.From(arc)) + 1];
    }
    std::partial_sum(lattice_.first_arc.begin(), lattice_.first_arc.end(),
                     lattice_.first_arc.begin());
    Normalize(lattice_);  // The given cuts are a path, so the total is not zero.
    const std::vector<double> posteriors = ArcPosteriors(lattice_);
    for (size_t i = 0; i < arcs.size(); ++i) arcs[i].posterior = posteriors[i];
  }

  const Aligner& aligner_;
  IndexMap events_;
  std::vector<double> counts_;
  EditLattice lattice_;
  std::vector<Arc> listed_;
};

}  // namespace

void Resegment(const Aligner& aligner, const std::vector<Segmented>& pairs) {
  Segmenter segmenter(aligner);
  std::vector<std::pair<std::vector<Arc>, Cuts*>> lattices;
  for (const auto& [words, cuts] : pairs) {
    if (std::max(words.first.size(), words.second.size()) > kMaxLength) continue;
    lattices.emplace_back(segmenter.Add(words, *cuts), cuts);
  }
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    for (auto& lattice : lattices) segmenter.Refit(lattice.first);
  }
  for (const auto& [arcs, best] : lattices) segmenter.SetBestCuts(arcs, *best);
}

}  // namespace stringbp::edit
