#include "edit/analogy/analogy.h"

#include <algorithm>
#include <cmath>

#include "edit/analogy/exemplars.h"
#include "edit/analogy/features.h"
#include "edit/analogy/script.h"

namespace stringbp::edit {
namespace {

using namespace analogy_features;

constexpr size_t kMaxScripts = 16;
constexpr double kScriptBeam = 1e-3;

using Features = std::vector<std::pair<int, double>>;

double Dot(const Features& features, const Analogy::Weights& weights) {
  double sum = 0;
  for (const auto& [feature, value] : features) sum += weights[feature] * value;
  return sum;
}

// Whether several exemplars have this output. Only then might an unrelated word have it too.
bool IsRepeated(const Form& output, const std::vector<Exemplar>& exemplars) {
  const auto same = [&](const Exemplar& exemplar) { return exemplar.y->symbols == output.symbols; };
  return std::count_if(exemplars.begin(), exemplars.end(), same) > 1;
}

Features Describe(const Script& script, const Application& applied, size_t exemplars) {
  Features features{{kLogExemplars, std::log(exemplars)},
                    {kEdits + std::min<int>(script.edits(), 3), 1},
                    {kReplaced, applied.replaced},
                    {kBeforeSpace, applied.before_space}};
  if (applied.inner_edits == 0) return features;
  features.insert(features.end(), {{kInner, 1},
                                   {kLeftMatch, applied.left_match},
                                   {kRightMatch, applied.right_match},
                                   {kClassMatch, applied.class_match},
                                   {kSameFromStart, applied.same_from_start},
                                   {kSameFromEnd, applied.same_from_end},
                                   {kSameVowelsBefore, applied.same_vowels_before},
                                   {kSameVowelsAfter, applied.same_vowels_after},
                                   {kSameHead, applied.same_head},
                                   {kSameTail, applied.same_tail}});
  return features;
}

}  // namespace

struct Analogy::Analysis {
  // The exemplars that share a script.
  struct Group {
    uint32_t script;
    size_t size = 0;
    double mass = 0;
    const Exemplar* heaviest;
    const Exemplar* best_start;  // The one that begins most like the input.
  };
  // One way to apply a group's script.
  struct Reading {
    String output;
    int group;
    Features features;
    double mass;
  };

  std::vector<Exemplar> exemplars;
  std::vector<int> group_of;  // By exemplar.
  std::vector<Group> groups;
  std::vector<Reading> readings;
  Features none_features;
  double none_mass, total;

  // Of the readings from `first` on that have one output, only the heaviest counts.
  void Offer(Reading reading, size_t first) {
    auto same = std::find_if(readings.begin() + first, readings.end(),
                             [&](const Reading& other) { return other.output == reading.output; });
    if (same == readings.end()) same = readings.insert(same, {{}, 0, {}, 0});
    if (reading.mass < same->mass) return;
    total += reading.mass - same->mass;
    *same = std::move(reading);
  }
};

Analogy::Weights Analogy::Prior(Weights built_in) {
  // Few tables can teach these, so they start by design: an exemplar that kept nothing of its word,
  // or whose row is of another category, is weak evidence. Training may move them too.
  const bool is_given = built_in.size() > kReplaced;
  built_in.resize(kCategories);
  if (!is_given) built_in[kReplaced] = -2;
  built_in.insert(built_in.end(), {0, 1, -4});
  return built_in;
}

Analogy::Analysis Analogy::Analyze(const Task& task, const Setting& setting,
                                   const Weights& weights) const {
  Analysis analysis;
  analysis.exemplars = FindExemplars(corpus_, task, setting, weights);
  auto& groups = analysis.groups;
  analysis.group_of.reserve(analysis.exemplars.size());
  for (const Exemplar& exemplar : analysis.exemplars) {
    auto group = std::find_if(groups.begin(), groups.end(),
                              [&](const auto& other) { return other.script == exemplar.script; });
    if (group == groups.end())
      group = groups.insert(group, {exemplar.script, 0, 0, &exemplar, &exemplar});
    ++group->size;
    group->mass += exemplar.mass;
    if (exemplar.mass > group->heaviest->mass) group->heaviest = &exemplar;
    if (exemplar.prefix > group->best_start->prefix) group->best_start = &exemplar;
    analysis.group_of.push_back(group - groups.begin());
  }

  analysis.none_features = {{kNone, 1},
                            {kNoneByExemplars, std::log(1 + analysis.exemplars.size())},
                            {kNoneByScripts, std::log(1 + groups.size())}};
  analysis.total = analysis.none_mass = std::exp(Dot(analysis.none_features, weights));

  std::vector<std::pair<double, int>> order;
  for (size_t i = 0; i < groups.size(); ++i) order.emplace_back(-groups[i].mass, i);
  std::sort(order.begin(), order.end());
  order.resize(std::min<size_t>(order.size(), kMaxScripts));
  for (const auto& [ignored, index] : order) {
    const auto& group = groups[index];
    if (group.mass < kScriptBeam * analysis.total) break;
    const size_t first = analysis.readings.size();
    for (const Exemplar* exemplar : {group.heaviest, group.best_start}) {
      const Script script(corpus_, aligner_, exemplar->x->symbols, exemplar->y->symbols);
      for (Application& applied : script.Apply(task.input.symbols)) {
        if (applied.replaced && !IsRepeated(*exemplar->y, analysis.exemplars)) continue;
        Features features = Describe(script, applied, group.size);
        const double mass = group.mass * std::exp(Dot(features, weights));
        analysis.Offer({std::move(applied.output), index, std::move(features), mass}, first);
      }
      // A second exemplar can only help to place an inner edit.
      if (!script.has_inner_edits() || group.best_start->prefix <= exemplar->prefix) break;
    }
  }
  return analysis;
}

Analogy::Outcomes Analogy::Predict(const Task& task, const Setting& setting,
                                   const Weights& weights) const {
  Analysis analysis = Analyze(task, setting, weights);
  Outcomes outcomes{{}, {}, analysis.none_mass / analysis.total};
  auto& outputs = outcomes.outputs;
  for (auto& reading : analysis.readings) {
    const size_t i = std::find(outputs.begin(), outputs.end(), reading.output) - outputs.begin();
    if (i == outputs.size()) outputs.push_back(std::move(reading.output));
    outcomes.probabilities.resize(outputs.size());
    outcomes.probabilities[i] += reading.mass / analysis.total;
  }
  return outcomes;
}

double Analogy::Loss(const Task& task, const Setting& setting, StringView output,
                     const Weights& weights, Weights& gradient) const {
  const Analysis analysis = Analyze(task, setting, weights);
  double right = 0;
  for (const auto& reading : analysis.readings) right += reading.mass * (reading.output == output);
  const bool none = right == 0;
  if (none) right = analysis.none_mass;

  gradient.assign(weights.size(), 0);
  const auto add = [&](const Features& features, double mass, bool is_right) {
    const double excess = mass / analysis.total - is_right * mass / right;
    for (const auto& [feature, value] : features) gradient[feature] += excess * value;
    return excess;
  };
  add(analysis.none_features, analysis.none_mass, none);
  std::vector<double> by_group(analysis.groups.size());
  for (const auto& reading : analysis.readings) {
    by_group[reading.group] += add(reading.features, reading.mass, reading.output == output);
  }
  for (size_t i = 0; i < analysis.exemplars.size(); ++i) {
    const Exemplar& exemplar = analysis.exemplars[i];
    const int group = analysis.group_of[i];
    const double share = by_group[group] * exemplar.mass / analysis.groups[group].mass;
    for (const int feature : exemplar.features) gradient[feature] += share;
  }
  return std::log(analysis.total / right);
}

}  // namespace stringbp::edit
