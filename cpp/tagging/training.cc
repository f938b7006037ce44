#include "tagging/training.h"

#include <atomic>
#include <numeric>

#include "base/parallel.h"
#include "tagging/best_paths.h"

namespace stringbp::tagging {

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

void Expectation::Collect(size_t workers, double* counts) {
  constexpr size_t kBlock = 1 << 16;
  const Emissions& emissions = model_.emissions();
  const size_t features = emissions.num_features(), size = num_weights();
  ParallelFor((size + kBlock - 1) / kBlock, workers, [&](size_t block) {
    for (size_t i = block * kBlock; i < std::min(size, (block + 1) * kBlock); ++i) {
      const size_t slot = i < features ? emissions.SlotOf(i) : emissions.num_slots() + i - features;
      counts[i] = 0;
      for (size_t worker = 0; worker < workers; ++worker) counts[i] += workers_[worker].slots[slot];
    }
  });
}

}  // namespace stringbp::tagging
