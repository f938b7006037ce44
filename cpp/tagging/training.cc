#include "tagging/training.h"

#include <atomic>
#include <numeric>
#include <utility>

#include "base/parallel.h"
#include "tagging/best_paths.h"

namespace stringbp::tagging {
namespace {

// Sums each item's values by slot, scales them, and names them by weight. `sums` stays all zero.
void MergeSlots(const Items& listed, const std::vector<int32_t>& weight_of, double scale,
                Doubles& sums, Items& merged) {
  merged.Clear();
  for (size_t item = 0; item < listed.size(); ++item) {
    const size_t begin = listed.starts[item], end = listed.starts[item + 1];
    for (size_t i = begin; i < end; ++i) sums[listed.attributes[i]] += listed.Value(i);
    for (size_t i = begin; i < end; ++i) {
      const int32_t slot = listed.attributes[i];
      if (sums[slot] != 0) merged.Add(weight_of[slot], scale * std::exchange(sums[slot], 0));
    }
    merged.Close();
  }
}

}  // namespace

ObservedPairs Observe(const Shape& shape, const Corpus& corpus, const std::vector<Step>& steps,
                      size_t attributes) {
  std::vector<std::vector<std::pair<const Items*, size_t>>> items_of(shape.num_outputs());
  const Items* tokens = corpus.tokens.get();
  ForEachSegment(steps.data(), steps.size(), [&](size_t end, size_t size, int c) {
    for (size_t t = end - size; t < end; ++t) items_of[c].emplace_back(tokens, t);
    if (shape.max_length == 1) return;
    items_of[shape.Output(Shape::kOpening, c)].emplace_back(tokens, end - size);
    items_of[shape.Output(Shape::kClosing, c)].emplace_back(tokens, end - 1);
    items_of[c].emplace_back(corpus.spans.get(), (end - 1) * shape.max_length + size - 1);
  });

  ObservedPairs pairs;
  std::vector<int32_t> latest_pair(attributes, kNone);
  for (size_t output = 0; output < items_of.size(); ++output) {
    const int32_t first_pair = pairs.outputs.size();
    for (const auto& [items, item] : items_of[output]) {
      for (auto entry = items->starts[item]; entry < items->starts[item + 1]; ++entry) {
        int32_t& pair = latest_pair[items->attributes[entry]];
        if (pair < first_pair) {
          pair = pairs.outputs.size();
          pairs.attributes.push_back(items->attributes[entry]);
          pairs.outputs.push_back(output);
          pairs.occurrences.push_back(0);
          pairs.sums.push_back(0);
          pairs.squares.push_back(0);
        }
        const float value = items->Value(entry);
        ++pairs.occurrences[pair];
        pairs.sums[pair] += value;
        pairs.squares[pair] += value * value;
      }
    }
  }
  return pairs;
}

Expectation::Expectation(Model& model, const Corpus& corpus, std::vector<Step> steps, int threads)
    : model_(model),
      offsets_(corpus.offsets),
      steps_(std::move(steps)),
      grids_(model.emissions().GridsFor(corpus)) {
  PlacedSequence placed;
  sequences_.reserve(corpus.size());
  for (size_t sequence = 0; sequence < corpus.size(); ++sequence) {
    model.Place(corpus, sequence, placed);
    sequences_.push_back(placed);  // A copy has no spare capacity.
  }
  // Each worker adds a copy of all the counts, which pays only if it has enough to do.
  constexpr size_t kSpansPerWorker = 2000;
  const size_t spans = steps_.size() * model.shape().max_length;
  const size_t workers = std::min<size_t>(threads, 1 + spans / kSpansPerWorker);
  const size_t slots = model.emissions().num_slots() + model.transitions().num_ngrams();
  for (size_t i = 0; i < workers; ++i) workers_.emplace_back(model.transitions(), slots);
}

double Expectation::Compute(const double* weights, const std::vector<int32_t>& sequences,
                            bool less_observed, double* counts) {
  model_.SetWeights(weights);
  const Transitions& transitions = model_.transitions();
  const ExactGrid ngram_grid(steps_.size());
  const Offsets chunks = Chunks(offsets_, sequences);
  std::vector<double> losses(chunks.size() - 1);
  const size_t workers = std::clamp<size_t>(losses.size(), 1, workers_.size());
  std::atomic<size_t> next_chunk{0};
  ParallelFor(workers, workers, [&](size_t number) {
    Worker& worker = workers_[number];
    worker.slots.assign(worker.slots.size(), 0);
    for (size_t chunk; (chunk = next_chunk++) < losses.size();) {
      CheckInterrupt();
      worker.arc_sums.Reset(transitions.num_states(), transitions.num_classes(), 0);
      for (auto i = chunks[chunk]; i < chunks[chunk + 1]; ++i) {
        losses[chunk] += AddSequence(sequences[i], less_observed, worker);
      }
      transitions.AddCounts(worker.arc_sums, ngram_grid,
                            worker.slots.data() + model_.emissions().num_slots());
    }
  });
  Collect(workers, counts);
  return std::accumulate(losses.begin(), losses.end(), 0.0);
}

double Expectation::AddSequence(size_t sequence, bool less_observed, Worker& worker) const {
  const Transitions& transitions = model_.transitions();
  const Step* steps = steps_.data() + offsets_[sequence];
  Lattice& lattice = worker.lattice;
  model_.Score(sequences_[sequence], lattice);
  double loss = -PathScore(transitions, lattice, steps);
  Rows* posteriors = &lattice.scores;
  if (model_.is_local()) {
    loss += NormalizeLocally(steps, worker);
  } else {
    loss += worker.sums.Forward(lattice);
    posteriors = &worker.sums.Backward(lattice);
    worker.sums.AddArcSums(lattice, worker.arc_sums);
  }
  size_t state = transitions.start();
  ForEachSegment(steps, less_observed ? lattice.length : 0, [&](size_t end, size_t size, int c) {
    // Each arc's sum has yet to be multiplied by its weight.
    if (end > size) worker.arc_sums[state][c] -= 1 / transitions.Weights(state)[c];
    state = transitions.Next(state, c);
    (*posteriors)[lattice.Span(end, size)][state] -= 1;
  });
  model_.AddCounts(sequences_[sequence], *posteriors, lattice, grids_, worker.slots.data());
  return loss;
}

// Turns each row of scores into the distribution of that step, and returns the sum of their log Z.
double Expectation::NormalizeLocally(const Step* steps, Worker& worker) const {
  const Transitions& transitions = model_.transitions();
  Rows& scores = worker.lattice.scores;
  double log_total = 0;
  for (size_t t = 0; t < worker.lattice.length; ++t) {
    const size_t previous = t ? steps[t - 1] / kPlaces : transitions.start();
    const double* arcs = transitions.Weights(previous);
    double* row = scores[t];
    const double peak = ScaledExp(row, scores.width(), row);
    const double total = std::inner_product(row, row + scores.width(), arcs, 0.0);
    for (size_t c = 0; c < transitions.num_classes(); ++c) {
      if (t) worker.arc_sums[previous][c] += row[c] / total;
      row[c] *= arcs[c] / total;
    }
    log_total += peak + std::log(total);
  }
  return log_total;
}

std::vector<Items> Expectation::SampleHessian(const double* weights, double pairs, uint64_t seed) {
  model_.SetWeights(weights);
  std::vector<int32_t> weight_of(workers_[0].slots.size(), kNone), all(sequences_.size());
  for (size_t i = 0; i < num_weights(); ++i) weight_of[SlotOf(i)] = i;
  std::iota(all.begin(), all.end(), 0);
  const Offsets chunks = Chunks(offsets_, all);
  std::vector<Items> vectors(chunks.size() - 1);
  std::atomic<size_t> next_chunk{0};
  ParallelFor(workers_.size(), workers_.size(), [&](size_t number) {
    Worker& worker = workers_[number];
    worker.slots.assign(worker.slots.size(), 0);
    Items listed, merged;
    for (size_t chunk; (chunk = next_chunk++) < vectors.size();) {
      CheckInterrupt();
      Random random(Scramble(seed) + chunk);
      listed.Clear();
      for (auto sequence = chunks[chunk]; sequence < chunks[chunk + 1]; ++sequence) {
        const size_t own = pairs + random.Uniform();
        if (own) AddDifferences(sequence, own, random, worker, listed);
      }
      MergeSlots(listed, weight_of, std::sqrt(0.5 / pairs), worker.slots, merged);
      vectors[chunk] = merged;  // A copy has no spare capacity.
    }
  });
  return vectors;
}

void Expectation::AddDifferences(size_t sequence, size_t pairs, Random& random, Worker& worker,
                                 Items& differences) const {
  // The cost of a vector grows with the square of its size, so a longer stretch is cut.
  constexpr size_t kMostSegments = 12;
  const PlacedSequence& placed = sequences_[sequence];
  const Step* steps = steps_.data() + offsets_[sequence];
  Lattice& lattice = worker.lattice;
  model_.Score(placed, lattice);
  if (model_.is_local()) {
    worker.arc_sums.Reset(model_.transitions().num_states(), model_.transitions().num_classes(), 0);
    NormalizeLocally(steps, worker);
  } else if (!std::isfinite(worker.sums.Forward(lattice))) {
    return;
  }
  const auto sample = [&](std::vector<Segment>& path) {
    if (!model_.is_local()) return worker.sums.Sample(lattice, random, path);
    path.clear();
    for (int32_t t = lattice.length; t-- > 0;) {
      const int32_t from = t ? steps[t - 1] / kPlaces : model_.transitions().start();
      const int32_t to = Draw(random, model_.shape().num_classes(), 1,
                              [&](size_t c) { return lattice.scores[t][c]; });
      path.push_back({t + 1, 1, from, to});
    }
  };
  std::vector<Segment> one, other;
  sample(other);
  while (pairs--) {
    one.swap(other);
    sample(other);
    size_t listed = 0;
    for (auto a = one.begin(), b = other.begin(); a != one.end() || b != other.end();) {
      const int32_t a_end = a == one.end() ? 0 : a->end, b_end = b == other.end() ? 0 : b->end;
      const bool are_level = a_end == b_end;
      if (listed && are_level && (*a == *b || listed >= kMostSegments)) {
        differences.Close();
        listed = 0;
      }
      if (are_level && *a == *b) {
        ++a, ++b;
        continue;
      }
      if (a_end >= b_end) model_.ListSlots(placed, *a++, 1, differences), ++listed;
      if (b_end >= a_end) model_.ListSlots(placed, *b++, -1, differences), ++listed;
    }
    if (listed) differences.Close();
  }
}

size_t Expectation::SlotOf(size_t weight) const {
  const Emissions& emissions = model_.emissions();
  const size_t features = emissions.num_features();
  return weight < features ? emissions.SlotOf(weight) : emissions.num_slots() + weight - features;
}

void Expectation::Collect(size_t workers, double* counts) {
  constexpr size_t kBlock = 1 << 16;
  const size_t size = num_weights();
  ParallelFor((size + kBlock - 1) / kBlock, workers, [&](size_t block) {
    for (size_t i = block * kBlock; i < std::min(size, (block + 1) * kBlock); ++i) {
      const size_t slot = SlotOf(i);
      counts[i] = 0;
      for (size_t worker = 0; worker < workers; ++worker) counts[i] += workers_[worker].slots[slot];
    }
  });
}

}  // namespace stringbp::tagging
