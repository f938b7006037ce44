#include "tagging/model.h"

#include "base/errors.h"

namespace stringbp::tagging {

Shape::Shape(std::vector<int32_t> lengths) : max_lengths(std::move(lengths)) {
  const auto [least, most] = std::minmax_element(max_lengths.begin(), max_lengths.end());
  if (max_lengths.empty() || *least < 1) throw InputError("the lengths of segments are malformed");
  max_length = *most;
}

Model::Model(Shape shape, const Features& features, Transitions transitions, bool is_local)
    : shape_(std::move(shape)),
      emissions_(features, shape_.num_outputs()),
      transitions_(std::move(transitions)),
      is_local_(is_local) {
  if (is_local && !OutputsAreStates()) throw InputError("an MEMM must be a first-order chain");
}

void Model::SetWeights(const double* weights) {
  emissions_.SetWeights(weights);
  transitions_.SetWeights(weights + emissions_.num_features());
}

void Model::Place(const Corpus& corpus, size_t sequence, PlacedSequence& placed) const {
  const size_t begin = corpus.offsets[sequence], count = corpus.Length(sequence);
  emissions_.Place(*corpus.tokens, begin, count, placed.tokens);
  if (!corpus.spans) return;
  emissions_.Place(*corpus.spans, begin * shape_.max_length, count * shape_.max_length,
                   placed.spans);
}

void Model::Score(const PlacedSequence& sequence, Lattice& lattice) const {
  const size_t states = transitions_.num_states();
  lattice.length = sequence.tokens.rows.size();
  lattice.max_length = shape_.max_length;
  Rows& tokens = OutputsAreStates() ? lattice.scores : lattice.by_token;
  tokens.Reset(lattice.length, shape_.num_outputs(), 0);
  emissions_.AddScores(sequence.tokens, tokens);
  if (OutputsAreStates()) {
    for (size_t t = 0; t < lattice.length; ++t)
      std::fill(tokens[t] + states, tokens[t + 1], kLogZero);
    return;
  }

  Rows& spans = lattice.by_span;
  spans.Reset(lattice.num_spans(), shape_.num_outputs(), 0);
  emissions_.AddScores(sequence.spans, spans);
  lattice.scores.Reset(lattice.num_spans(), states, kLogZero);
  std::vector<double> inside(shape_.num_classes());
  for (size_t end = 1; end <= lattice.length; ++end) {
    std::fill(inside.begin(), inside.end(), 0);
    for (size_t size = 1; size <= lattice.Longest(end); ++size) {
      const double *first = tokens[end - size], *last = tokens[end - 1];
      double* span = spans[lattice.Span(end, size)];
      for (size_t c = 0; c < inside.size(); ++c) {
        span[c] += inside[c] += first[c];
        if (lattice.max_length == 1) continue;
        span[c] +=
            first[shape_.Output(Shape::kOpening, c)] + last[shape_.Output(Shape::kClosing, c)];
        if (int32_t(size) > shape_.max_lengths[c]) span[c] = kLogZero;
      }
      double* scores = lattice.scores[lattice.Span(end, size)];
      for (size_t state = 0; state < states; ++state)
        scores[state] = span[transitions_.ClassOf(state)];
    }
  }
}

void Model::AddCounts(const PlacedSequence& sequence, Rows& posteriors, Lattice& lattice,
                      const SlotGrids& grids, double* slots) const {
  if (OutputsAreStates()) {
    return emissions_.AddCounts(sequence.tokens, posteriors, grids, slots);
  }
  Rows &tokens = lattice.by_token, &spans = lattice.by_span;
  tokens.Reset(lattice.length, shape_.num_outputs(), 0);
  spans.Reset(lattice.num_spans(), shape_.num_outputs(), 0);
  std::vector<double> covering(shape_.num_classes());
  for (size_t end = 1; end <= lattice.length; ++end) {
    std::fill(covering.begin(), covering.end(), 0);
    for (size_t size = lattice.Longest(end); size >= 1; --size) {
      const double* posterior = posteriors[lattice.Span(end, size)];
      double *span = spans[lattice.Span(end, size)], *first = tokens[end - size],
             *last = tokens[end - 1];
      for (size_t state = 0; state < transitions_.num_states(); ++state) {
        span[transitions_.ClassOf(state)] += posterior[state];
      }
      for (size_t c = 0; c < covering.size(); ++c) {
        first[c] += covering[c] += span[c];
        if (lattice.max_length == 1) continue;
        first[shape_.Output(Shape::kOpening, c)] += span[c];
        last[shape_.Output(Shape::kClosing, c)] += span[c];
      }
    }
  }
  emissions_.AddCounts(sequence.tokens, tokens, grids, slots);
  emissions_.AddCounts(sequence.spans, spans, grids, slots);
}

void Model::ListSlots(const PlacedSequence& sequence, Segment segment, float sign,
                      Items& slots) const {
  const size_t c = transitions_.ClassOf(segment.to), end = segment.end, first = end - segment.size;
  for (size_t t = first; t < end; ++t) emissions_.ListSlots(sequence.tokens, t, c, sign, slots);
  if (shape_.max_length > 1) {
    emissions_.ListSlots(sequence.tokens, first, shape_.Output(Shape::kOpening, c), sign, slots);
    emissions_.ListSlots(sequence.tokens, end - 1, shape_.Output(Shape::kClosing, c), sign, slots);
    const size_t span = (end - 1) * shape_.max_length + segment.size - 1;
    emissions_.ListSlots(sequence.spans, span, c, sign, slots);
  }
  transitions_.ForEachNgram(segment.from, c,
                            [&](size_t ngram) { slots.Add(emissions_.num_slots() + ngram, sign); });
}

void Model::ScoreForDecoding(const PlacedSequence& sequence, Lattice& lattice) const {
  Score(sequence, lattice);
  if (!is_local_) return;
  const size_t states = transitions_.num_states();
  lattice.by_token.Reshape(2, states);
  double *potentials = lattice.by_token[0], *normalizers = lattice.by_token[1];
  for (size_t t = 1; t < lattice.length; ++t) {
    const double peak = ScaledExp(lattice.scores[t], lattice.scores.width(), potentials);
    transitions_.Backward(potentials, normalizers);
    for (size_t s = 0; s < states; ++s) lattice.scores[t - 1][s] -= peak + std::log(normalizers[s]);
  }
}

}  // namespace stringbp::tagging
