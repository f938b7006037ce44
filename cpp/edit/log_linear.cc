#include "edit/log_linear.h"

#include <algorithm>
#include <cmath>

#include "edit/hashing.h"

namespace stringbp::edit {
namespace {

// From a feature's place on come a weight for each kind of rewrite, which all of that kind share,
// and then one for each rewrite. The kinds are insertion and substitution.
constexpr int kKinds = 2;
constexpr size_t kSlack = 1 << 16;
constexpr size_t kMinPlaces = 1 << 16, kMaxPlaces = 1 << 22, kPlacesPerExample = 500;
constexpr float kOptionBeam = 6;
constexpr uint32_t kLastRegion = 4;
constexpr uint64_t kDroppedOf256 = 77;

int KindOffset(const Rewrite& rewrite) { return !rewrite.keeps; }
uint32_t OwnOffset(int rewrite) { return (kKinds + rewrite) % kSlack; }
uint32_t PlaceMask(size_t weight_count) { return weight_count - kSlack - 1; }

// The place of a state in its layer, to which it is added if it is new.
int Number(const History& state, std::vector<History>& states) {
  for (size_t i = 0; i < states.size(); ++i) {
    const History& other = states[i];
    if (other[0] == state[0] && other[1] == state[1] && other[2] == state[2]) return i;
  }
  states.push_back(state);
  return states.size() - 1;
}

}  // namespace

LogLinear::Scored::Scored(size_t layers) {
  features.reserve(160 * layers);
  input_features.reserve(layers);
  path_features.reserve(6 * layers);
  first_label.reserve(layers + 1);
  rewrites.reserve(4 * layers);
  lattice.first_state.reserve(layers + 2);
  lattice.first_arc.reserve(6 * layers);
  lattice.arcs.reserve(12 * layers);
  lattice.outputs.reserve(4 * layers);
}

Weights ZeroWeights(size_t examples) {
  size_t places = kMinPlaces;
  while (places < std::min(kPlacesPerExample * examples, kMaxPlaces)) places *= 2;
  return Weights(places + kSlack);
}

bool IsWeightCount(size_t count) {
  const size_t places = count - kSlack;
  return places >= kMinPlaces && places <= kMaxPlaces && (places & (places - 1)) == 0;
}

String LogLinear::Written(StringView padded, int position, int rewrite) const {
  return inventory_[rewrite].Written(padded[position], copies_);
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
  const uint32_t mask = PlaceMask(weights.size());
  const auto sum = [&](uint32_t offset) {
    const float* shifted = &weights[offset];
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (size_t i = begin; i < features.size(); ++i) total += shifted[features[i] & mask];
    return total;
  };
  std::optional<float> kinds[kKinds];
  for (size_t i = 0; i < options.size(); ++i) {
    scores[i] += sum(OwnOffset(options[i]));
    if (options[i] <= kDelete) continue;
    const int kind = KindOffset(inventory_[options[i]]);
    if (!kinds[kind]) kinds[kind] = sum(kind);
    scores[i] += *kinds[kind];
  }
}

void LogLinear::Choose(FeatureSet::Extractor& extractor, int position, const Weights& weights,
                       int fold, const Guidance& guidance, std::vector<uint32_t>& features,
                       Choices& choices) const {
  auto& [options, scores] = choices;
  inventory_.Options(extractor.padded(), position, extractor.source(), extractor.target(), fold,
                     options);
  const int required = guidance.path ? (*guidance.path)[position] : -1;
  if (required >= 0 && !std::count(options.begin(), options.end(), required)) {
    options.push_back(required);
  }
  scores.assign(options.size(), 0);
  extractor.MoveTo(position);
  if (options.size() == 1) return;  // All paths would share its score.

  const size_t begin = features.size();
  extractor.AddInputFeatures(features);
  if (guidance.noise) {
    size_t kept = begin;
    for (size_t i = begin; i < features.size(); ++i) {
      features[kept] = features[i];
      kept += Mix(guidance.noise, features[i]) >> 56 >= kDroppedOf256;
    }
    features.resize(kept);
  }
  AddScores(features, begin, options, weights, scores.data());
  const float scale = guidance.noise ? 256.0f / (256 - kDroppedOf256) : 1;
  const float least = *std::max_element(scores.begin(), scores.end()) - kOptionBeam / scale;
  size_t kept = 0;
  for (size_t i = 0; i < options.size(); ++i) {
    if (scores[i] < least && options[i] != required) continue;
    options[kept] = options[i];
    scores[kept++] = scores[i] * scale;
  }
  options.resize(kept);
  scores.resize(kept);
}

LogLinear::Choices LogLinear::ChoicesIn(const History& history, FeatureSet::Extractor& extractor,
                                        int position, const Weights& weights) const {
  std::vector<uint32_t> features;
  Choices choices;
  Choose(extractor, position, weights, Folds::kNone, {}, features, choices);
  features.clear();
  extractor.AddPathFeatures(history, features);
  AddScores(features, 0, choices.options, weights, choices.scores.data());
  return choices;
}

LogLinear::Scored LogLinear::Score(const Task& task, const Weights& weights, int fold,
                                   const Guidance& guidance) const {
  const String padded = Padded(task.input.symbols);
  FeatureSet::Extractor extractor(features_, padded, task.source, task.target);
  Scored scored(padded.size());
  Lattice& lattice = scored.lattice;
  std::vector<uint32_t>& features = scored.features;
  Choices choices;
  std::vector<float> scores;
  std::vector<History> states{{}}, next_states;

  for (size_t position = 0; position < padded.size(); ++position) {
    const int input_begin = features.size();
    Choose(extractor, position, weights, fold, guidance, features, choices);
    scored.input_features.push_back({input_begin, int(features.size())});
    const std::vector<int>& options = choices.options;
    const int first_label = scored.first_label.back();
    for (const int rewrite : options) {
      scored.rewrites.push_back(rewrite);
      lattice.outputs.push_back(Written(padded, position, rewrite));
    }
    scored.first_label.push_back(scored.rewrites.size());

    const int first_next = lattice.states();
    const size_t first_arc = lattice.arcs.size();
    next_states.clear();
    scores.clear();
    for (const History& history : states) {
      const int path_begin = features.size();
      extractor.AddPathFeatures(history, features);
      scored.path_features.push_back({path_begin, int(features.size())});
      scores.insert(scores.end(), choices.scores.begin(), choices.scores.end());
      AddScores(features, path_begin, options, weights, &scores[scores.size() - options.size()]);
      for (size_t i = 0; i < options.size(); ++i) {
        const int label = first_label + i;
        const bool is_last = position + 1 == padded.size();
        const History next =
            is_last ? History{} : Advance(history, options[i], lattice.outputs[label]);
        lattice.arcs.push_back({first_next + Number(next, next_states), label, 0});
      }
      lattice.first_arc.push_back(lattice.arcs.size());
    }
    const float best = *std::max_element(scores.begin(), scores.end());
    scored.log_shift += best;
    for (size_t i = 0; i < scores.size(); ++i) {
      lattice.arcs[first_arc + i].weight = std::exp(std::max(scores[i] - best, -80.0f));
    }
    lattice.first_state.push_back(first_next + next_states.size());
    states.swap(next_states);
  }
  return scored;
}

String LogLinear::Relabel(Scored& scored, const Inventory::Path& path) {
  for (size_t label = 0; label < scored.rewrites.size(); ++label) {
    scored.lattice.outputs[label].assign(1, scored.rewrites[label]);
  }
  return {path.begin(), path.end()};
}

double LogLinear::Loss(Scored& scored, StringView output, size_t weight_count, double negligible,
                       std::vector<Derivative>& gradient) const {
  Lattice& lattice = scored.lattice;
  Normalize(lattice);
  Lattice alignments = Restrict(lattice, output);
  const double loss = -Normalize(alignments);
  gradient.clear();
  if (loss < negligible || std::isinf(loss)) return loss;

  const std::vector<double> by_arc = SurplusUse(lattice, alignments);
  const uint32_t mask = PlaceMask(weight_count);
  const auto add = [&](Scored::Span span, uint32_t offset, double value) {
    if (std::abs(value) <= negligible) return;
    for (int i = span.begin; i < span.end; ++i) {
      gradient.push_back({(scored.features[i] & mask) + offset, float(value),
                          scored.features[i] >= kSharedFeature});
    }
  };
  // Lists the derivatives for features that fired on labels `first`, `first` + 1, ...
  const auto add_labels = [&](Scored::Span span, int first, const double* values, int count) {
    double kinds[kKinds] = {};
    for (int i = 0; i < count; ++i) {
      const int rewrite = scored.rewrites[first + i];
      add(span, OwnOffset(rewrite), values[i]);
      if (rewrite > kDelete) kinds[KindOffset(inventory_[rewrite])] += values[i];
    }
    for (int kind = 0; kind < kKinds; ++kind) add(span, kind, kinds[kind]);
  };
  std::vector<double> by_label;
  for (int layer = 0; layer < lattice.layers(); ++layer) {
    const int first = scored.first_label[layer], count = scored.first_label[layer + 1] - first;
    by_label.assign(count, 0);
    for (int state = lattice.first_state[layer]; state < lattice.first_state[layer + 1]; ++state) {
      const double* values = &by_arc[lattice.first_arc[state]];
      add_labels(scored.path_features[state], first, values, count);
      for (int i = 0; i < count; ++i) by_label[i] += values[i];
    }
    add_labels(scored.input_features[layer], first, by_label.data(), count);
  }
  return loss;
}

}  // namespace stringbp::edit
