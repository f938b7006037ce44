#include "edit/transducer/log_linear.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/append.h"
#include "edit/data/hashing.h"

namespace stringbp::edit {
namespace {

// From a feature's place on come a weight for each kind of rewrite, which all of that kind share,
// and then one for each rewrite. The kinds are insertion and substitution.
constexpr int kKinds = 2;
constexpr size_t kSlack = 1 << 16;
constexpr size_t kMinPlaces = 1 << 16, kMaxPlaces = 1 << 24;
constexpr float kOptionBeam = 6, kArcBeam = 7;
constexpr uint32_t kLastRegion = 4;
constexpr uint64_t kDroppedOf256 = 77;

int KindOffset(const Rewrite& rewrite) { return !rewrite.keeps; }
uint32_t OwnOffset(int rewrite) { return (kKinds + rewrite) % kSlack; }

struct State {
  History history;
  float reach;  // The score of the best path to it, less that of the best to its layer.
};

// The place of a state in its layer, to which it is added if it is new.
int Reach(const State& state, std::vector<State>& states) {
  const History& history = state.history;
  for (size_t i = 0; i < states.size(); ++i) {
    auto& [other, reach] = states[i];
    if (other[0] != history[0] || other[1] != history[1] || other[2] != history[2]) continue;
    reach = std::max(reach, state.reach);
    return i;
  }
  Append(states, state);
  return states.size() - 1;
}

// The restriction of a lattice to one arc of each layer.
EditLattice OnePath(const EditLattice& lattice, const std::vector<int>& arcs) {
  EditLattice path{std::vector<int>(arcs.size() + 2), std::vector<int>(arcs.size() + 1), {}, {}};
  std::iota(path.first_state.begin(), path.first_state.end(), 0);
  std::iota(path.first_arc.begin(), path.first_arc.end(), 0);
  path.arcs.reserve(arcs.size());
  for (const int arc : arcs)
    Append(path.arcs, {int(path.arcs.size() + 1), arc, lattice.arcs[arc].weight});
  return path;
}

}  // namespace

LogLinear::Scored::Scored(size_t layers, int target) : target(target) {
  features.reserve(160 * layers);
  positions.reserve(layers);
  guided_arcs.reserve(layers);
  path_features.reserve(6 * layers);
  first_label.reserve(layers + 1);
  rewrites.reserve(8 * layers);
  lattice.first_state.reserve(layers + 2);
  lattice.first_arc.reserve(6 * layers);
  lattice.arcs.reserve(12 * layers);
  lattice.outputs.reserve(8 * layers);
}

size_t TableSize(size_t places) {
  size_t size = kMinPlaces;
  while (size < std::min(places, kMaxPlaces)) size *= 2;
  return size + kSlack;
}

bool IsTableSize(size_t count) {
  const size_t places = count - kSlack;
  return places >= kMinPlaces && places <= kMaxPlaces && (places & (places - 1)) == 0;
}

Guidance Guidance::ForPredicting(const Weights& weights) {
  return weights.hidden.empty() ? Guidance{} : Guidance{kArcBeam};
}

uint32_t LogLinear::PlaceMask(size_t table_size) { return table_size - kSlack - 1; }

String LogLinear::Written(StringView padded, int position, int rewrite) const {
  return rewrite_table_[rewrite].Written(padded[position], copies_);
}

History LogLinear::Advance(const History& history, int rewrite, StringView written) const {
  auto [previous, last_written, region] = history;
  const bool changes = rewrite != kCopy;
  if (features_.Uses(Atom::kPrevious)) previous = rewrite;
  if (features_.Uses(Atom::kWritten) && !written.empty()) {
    last_written = Vocabulary::Known(written.back());
  }
  if (features_.Uses(Atom::kRegion) && changes != region % 2) {
    region = region == kLastRegion ? region - 1 : region + 1;
  }
  return {previous, last_written, region};
}

void LogLinear::AddScores(const std::vector<uint32_t>& features, size_t begin,
                          const std::vector<int>& options, const Weights& weights,
                          float* scores) const {
  const uint32_t mask = PlaceMask(weights.table_size());
  if (weights.table.empty()) {
    LevelSums sums(weights.levels, features.data() + begin, features.size() - begin, mask);
    for (size_t i = 0; i < options.size(); ++i) {
      scores[i] += sums.At(OwnOffset(options[i]));
      if (options[i] > kDelete) scores[i] += sums.At(KindOffset(rewrite_table_[options[i]]));
    }
    return;
  }
  // Four offsets at a time, which shares the work of finding each feature's place.
  const auto sums = [&](const std::array<uint32_t, 4>& offsets) {
    std::array<float, 4> totals{};
    for (size_t i = begin; i < features.size(); ++i) {
      const float* place = &weights.table[features[i] & mask];
      for (int j = 0; j < 4; ++j) totals[j] += place[offsets[j]];
    }
    return totals;
  };
  const size_t count = options.size();
  const auto own = [&](size_t i) { return OwnOffset(options[std::min(i, count - 1)]); };
  const auto first = sums({0, 1, own(0), own(1)});
  for (size_t i = 0; i < count; ++i) {
    if (i < 2) scores[i] += first[kKinds + i];
    if (options[i] > kDelete) scores[i] += first[KindOffset(rewrite_table_[options[i]])];
  }
  for (size_t i = 2; i < count; i += 4) {
    const auto totals = sums({own(i), own(i + 1), own(i + 2), own(i + 3)});
    for (size_t j = 0; j < 4 && i + j < count; ++j) scores[i + j] += totals[j];
  }
}

void LogLinear::AddHiddenScores(FeatureSet::Extractor& extractor, int position,
                                const Weights& weights, uint64_t noise, Scored& scored,
                                Choices& choices) const {
  auto& [options, scores] = choices;
  auto& [ignored, span, active] = scored.positions.back();
  span.begin = scored.features.size();
  extractor.AddFeatures(FeatureSet::kHidden, scored.features);
  span.end = scored.features.size();
  for (const HiddenLayer& layer : weights.hidden) {
    layer.Activate(scored.features.data() + span.begin, span.end - span.begin, noise, active);
    for (size_t i = 0; i < options.size(); ++i) {
      const String written = Written(extractor.padded(), position, options[i]);
      scores[i] += layer.Score(active, scored.target, written) / weights.hidden.size();
    }
  }
}

void LogLinear::Choose(FeatureSet::Extractor& extractor, int position, const Weights& weights,
                       int fold, const Guidance& guidance, Scored& scored, Choices& choices) const {
  auto& [options, scores] = choices;
  rewrite_table_.Options(extractor.padded(), position, extractor.source(), extractor.target(), fold,
                         options);
  const int required = guidance.path ? (*guidance.path)[position] : -1;
  if (required >= 0 && !std::count(options.begin(), options.end(), required)) {
    options.push_back(required);
  }
  scores.assign(options.size(), 0);
  scored.positions.emplace_back();
  extractor.MoveTo(position);
  if (options.size() == 1) return;  // All paths would share its score.

  std::vector<uint32_t>& features = scored.features;
  const size_t begin = features.size();
  extractor.AddFeatures(FeatureSet::kInput, features);
  const uint64_t noise = guidance.noise;
  if (noise) {
    uint32_t* kept = features.data() + begin;
    for (const uint32_t *next = kept, *end = features.data() + features.size(); next < end;
         ++next) {
      const uint32_t feature = *kept = *next;
      kept += Mix(noise, feature) >> 56 >= kDroppedOf256;
    }
    features.resize(kept - features.data());
  }
  scored.positions.back().features = {int(begin), int(features.size())};
  AddScores(features, begin, options, weights, scores.data());
  for (float& score : scores) score *= noise ? 256.0f / (256 - kDroppedOf256) : 1;
  if (!weights.hidden.empty()) {
    AddHiddenScores(extractor, position, weights, noise ? noise + position : 0, scored, choices);
  }

  const float least = *std::max_element(scores.begin(), scores.end()) - kOptionBeam;
  size_t kept = 0;
  for (size_t i = 0; i < options.size(); ++i) {
    const bool stays = !(scores[i] < least) | (options[i] == required);
    options[kept] = options[i];
    scores[kept] = scores[i];
    kept += stays;
  }
  options.resize(kept);
  scores.resize(kept);
}

LogLinear::Choices LogLinear::ChoicesIn(const History& history, FeatureSet::Extractor& extractor,
                                        int position, const Weights& weights) const {
  Scored scored(1, extractor.target());
  Choices choices;
  Choose(extractor, position, weights, Folds::kNone, {}, scored, choices);
  scored.features.clear();
  extractor.AddPathFeatures(history, scored.features);
  AddScores(scored.features, 0, choices.options, weights, choices.scores.data());
  return choices;
}

LogLinear::Scored LogLinear::Score(const Task& task, const Weights& weights, int fold,
                                   const Guidance& guidance) const {
  const String padded = Padded(task.input.symbols);
  FeatureSet::Extractor extractor(features_, padded, task.source, task.target, task.row);
  Scored scored(padded.size(), task.target);
  EditLattice& lattice = scored.lattice;
  std::vector<uint32_t>& features = scored.features;
  Choices choices;
  std::vector<float> scores;
  std::vector<State> states{{{}, 0}}, next_states;
  size_t guided_state = 0;

  for (size_t position = 0; position < padded.size(); ++position) {
    Choose(extractor, position, weights, fold, guidance, scored, choices);
    const std::vector<int>& options = choices.options;
    const int first_label = scored.first_label.back();
    for (const int rewrite : options) {
      scored.rewrites.push_back(rewrite);
      lattice.outputs.push_back(Written(padded, position, rewrite));
    }
    scored.first_label.push_back(scored.rewrites.size());

    scores.resize(states.size() * options.size());
    float best = -INFINITY, lead = -INFINITY;
    for (size_t state = 0; state < states.size(); ++state) {
      const int begin = features.size();
      float* row = &scores[state * options.size()];
      std::copy(choices.scores.begin(), choices.scores.end(), row);
      // Training has no use for the score of an arc that all paths take.
      if (scores.size() > 1 || !guidance.path) {
        extractor.AddPathFeatures(states[state].history, features);
        AddScores(features, begin, options, weights, row);
      }
      Append(scored.path_features, {begin, int(features.size())});
      float most = row[0];
      for (size_t i = 1; i < options.size(); ++i) most = std::max(most, row[i]);
      best = std::max(best, most), lead = std::max(lead, states[state].reach + most);
    }
    scored.log_shift += best;

    const int first_next = lattice.states(),
              required = guidance.path ? (*guidance.path)[position] : -1;
    const bool is_last = position + 1 == padded.size();
    next_states.clear();
    for (size_t state = 0, guided = guided_state; state < states.size(); ++state) {
      for (size_t i = 0; i < options.size(); ++i) {
        const float score = scores[state * options.size() + i];
        const float reach = states[state].reach + score - lead;
        const bool is_guided = state == guided && options[i] == required;
        if (reach < -guidance.beam && !is_guided) continue;
        const int label = first_label + i;
        const History next =
            is_last ? History{}
                    : Advance(states[state].history, options[i], lattice.outputs[label]);
        const int to = Reach({next, reach}, next_states);
        if (is_guided) guided_state = to, scored.guided_arcs.push_back(lattice.arcs.size());
        Append(lattice.arcs, {first_next + to, label, std::exp(std::max(score - best, -80.0f))});
      }
      lattice.first_arc.push_back(lattice.arcs.size());
    }
    lattice.first_state.push_back(first_next + next_states.size());
    states.swap(next_states);
  }
  return scored;
}

double LogLinear::Loss(Scored& scored, std::optional<StringView> output, double negligible,
                       Gradient& gradient) const {
  EditLattice& lattice = scored.lattice;
  Normalize(lattice);
  EditLattice alignments =
      output ? Restrict(lattice, *output) : OnePath(lattice, scored.guided_arcs);
  const double loss = -Normalize(alignments);
  gradient.terms.clear();
  gradient.by_label.assign(scored.rewrites.size(), 0);
  if (loss < negligible || std::isinf(loss)) return loss;

  const auto add = [&](Scored::Span span, uint32_t offset, float value) {
    if (std::abs(value) > negligible) Append(gradient.terms, {span, offset, value});
  };
  // Lists the derivatives for features that fired on the items from `first` to `last`.
  const auto add_all = [&](Scored::Span span, int first, int last, auto label_of,
                           const auto& values) {
    float kinds[kKinds] = {};
    for (int i = first; i < last; ++i) {
      const int rewrite = scored.rewrites[label_of(i)];
      add(span, OwnOffset(rewrite), values[i]);
      if (rewrite > kDelete) kinds[KindOffset(rewrite_table_[rewrite])] += values[i];
    }
    for (int kind = 0; kind < kKinds; ++kind) add(span, kind, kinds[kind]);
  };
  const std::vector<double> by_arc = SurplusUse(lattice, alignments);
  const auto label_of = [&](int arc) { return lattice.arcs[arc].label; };
  for (size_t state = 0; state < scored.path_features.size(); ++state) {
    add_all(scored.path_features[state], lattice.first_arc[state], lattice.first_arc[state + 1],
            label_of, by_arc);
  }
  for (size_t arc = 0; arc < by_arc.size(); ++arc) gradient.by_label[label_of(arc)] += by_arc[arc];
  for (int layer = 0; layer < lattice.layers(); ++layer) {
    add_all(
        scored.positions[layer].features, scored.first_label[layer], scored.first_label[layer + 1],
        [](int label) { return label; }, gradient.by_label);
  }
  for (float& value : gradient.by_label) value *= std::abs(value) > negligible;
  return loss;
}

void LogLinear::Descend(const Scored& scored, const Gradient& gradient, float scale,
                        HiddenLayer& layer) {
  for (size_t i = 0; i < scored.positions.size(); ++i) {
    const auto& [ignored, span, active] = scored.positions[i];
    std::optional<HiddenLayer::Vector> by_unit;
    for (int label = scored.first_label[i]; label < scored.first_label[i + 1]; ++label) {
      if (gradient.by_label[label] == 0) continue;
      layer.DescendOutput(active, scored.target, scored.lattice.outputs[label],
                          scale * gradient.by_label[label], by_unit ? *by_unit : by_unit.emplace());
    }
    if (by_unit)
      layer.DescendInput(scored.features.data() + span.begin, span.end - span.begin, active,
                         *by_unit);
  }
}

}  // namespace stringbp::edit
