#include "edit/analogy/analogy.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "edit/analogy/script.h"

namespace stringbp::edit {
namespace {

// The offsets of the weights. A feature with several values has one weight for each.
enum Feature {
  // Of an exemplar pair, beside the input.
  kSuffixMatch = 0,
  kPrefixMatch = kSuffixMatch + 9,
  kShapeMatch = kPrefixMatch + 6,
  kVowelMatch = kShapeMatch + 4,
  kLengthGap = kVowelMatch + 4,
  kOrigin = kLengthGap + 4,
  kAgreement = kOrigin + 8,
  kBestWitness = kAgreement + 16,
  kWitnessSuffix = kBestWitness + 3,
  kFirstWord = kWitnessSuffix + 6,
  // Of a script, applied to the input.
  kLogExemplars = kFirstWord + 7,
  kEdits,
  kReplaced = kEdits + 4,
  kBeforeSpace,
  kInner,
  kLeftMatch,
  kRightMatch,
  kClassMatch,
  kSameFromStart,
  kSameFromEnd,
  kSameVowelsBefore,
  kSameVowelsAfter,
  kSameHead,
  kSameTail,
  // Of the outcome that no script is right.
  kNone,
  kNoneByExemplars,
  kNoneByScripts,
  // Of an exemplar's row, beside the input's.
  kCategories,
  kFeatureCount = kCategories + Analogy::kCategoryWeights,
};

constexpr size_t kSuffixNeighbours = 160;
constexpr size_t kPrefixNeighbours = 48;
constexpr size_t kEnoughExemplars = 24;  // With fewer, parallel columns lend theirs.
constexpr size_t kMaxBorrowed = 96;
constexpr size_t kMaxScripts = 16;
constexpr double kScriptBeam = 1e-3;
// An exemplar with a form longer than this, and several times as long as the input, is passed over.
// It would have to be aligned again for every input, and is like none of them.
constexpr size_t kLongForm = 200, kMaxLengthRatio = 4;

// A known pair of forms that the input might follow.
struct Exemplar {
  const Form *x, *y;
  uint32_t script;
  int prefix;  // How many symbols it shares with the start of the input.
  double mass;
  std::array<uint8_t, 11> features;
};

using Features = std::vector<std::pair<int, double>>;

double Dot(const Features& features, const Analogy::Weights& weights) {
  double sum = 0;
  for (const auto& [feature, value] : features) sum += weights[feature] * value;
  return sum;
}

int SharedSuffix(StringView a, StringView b, size_t most) {
  const auto end = a.rbegin() + std::min({a.size(), b.size(), most});
  return std::mismatch(a.rbegin(), end, b.rbegin()).first - a.rbegin();
}

// Gathers the exemplars for one task and weighs each by its likeness to the input.
class ExemplarFinder {
 public:
  ExemplarFinder(const EditCorpus& corpus, const Task& task, const Setting& setting,
                 const Analogy::Weights& weights)
      : corpus_(corpus),
        task_(task),
        setting_(setting),
        weights_(weights),
        first_word_(task.input.symbols.data(),
                    std::min(task.input.symbols.find(corpus.space()), task.input.symbols.size())) {}

  std::vector<Exemplar> Find() && {
    exemplars_.reserve(kSuffixNeighbours + kPrefixNeighbours);
    AddNeighbours(task_.source, task_.target, kSuffixNeighbours, kPrefixNeighbours);
    if (exemplars_.size() < kEnoughExemplars) Borrow();
    if (setting_.row) AddOwnParallels();
    if (exemplars_.empty()) StandIn();
    return std::move(exemplars_);
  }

 private:
  void AddNeighbours(int source, int target, size_t by_suffix, size_t by_prefix) {
    const int origin =
        std::min(corpus_.TagDistance(source, task_.source) + 1, 6) / 2 + (source != task_.source);
    const auto add = [&](int row) {
      const Form *x = corpus_.form(row, source), *y = corpus_.form(row, target);
      if (!x || !y || (setting_.row && setting_.row->item == corpus_.rows()[row].item))
        return false;
      Add(*x, *y, origin, row);
      return true;
    };
    if (corpus_.by_suffix(target).size() <= by_suffix + by_prefix) {
      for (const int row : corpus_.by_suffix(target)) add(row);
      return;
    }
    const auto word = [&](int row) -> StringView { return corpus_.form(row, source)->symbols; };
    const StringView input = task_.input.symbols;
    std::vector<int> taken;
    // Walks outwards from where the input would stand in a sorted column.
    const auto walk = [&](const std::vector<int>& rows, auto before_input, size_t wanted) {
      const long middle =
          std::partition_point(rows.begin(), rows.end(), before_input) - rows.begin();
      const size_t earlier = taken.size();
      const long reach = std::min(rows.size(), 20 * wanted);
      for (long step = 0; step < 2 * reach && taken.size() < earlier + wanted; ++step) {
        const size_t i = step % 2 ? middle - 1 - step / 2 : middle + step / 2;
        if (i >= rows.size()) continue;
        if (std::binary_search(taken.begin(), taken.begin() + earlier, rows[i])) continue;
        if (add(rows[i])) taken.push_back(rows[i]);
      }
      std::sort(taken.begin(), taken.end());
    };
    walk(corpus_.by_prefix(source), [&](int row) { return word(row) < input; }, by_prefix);
    walk(
        corpus_.by_suffix(source), [&](int row) { return SuffixOrder(word(row), input); },
        by_suffix);
  }

  // Takes exemplars from the parallel pairs of columns, nearest first.
  void Borrow() {
    std::vector<std::tuple<int, int, int>> pairs;
    for (int source = 0; source < corpus_.columns(); ++source) {
      const int target = corpus_.Parallel(task_.source, task_.target, source);
      if (target < 0 || source == task_.source) continue;
      pairs.emplace_back(corpus_.TagDistance(source, task_.source), source, target);
    }
    std::sort(pairs.begin(), pairs.end());
    for (const auto& [distance, source, target] : pairs) {
      if (exemplars_.size() >= kMaxBorrowed) break;
      AddNeighbours(source, target, 12, 4);
    }
  }

  // A target that nothing leads to may be spelled like the known columns with the nearest tags.
  void StandIn() {
    int least = corpus_.TagCount(task_.target);
    std::vector<int> nearest;
    for (int column = 0; column < corpus_.columns(); ++column) {
      if (corpus_.TagCount(column) == 0 || corpus_.by_suffix(column).empty()) continue;
      const int distance = corpus_.TagDistance(column, task_.target);
      if (distance < least) nearest.clear(), least = distance;
      if (distance == least && column != task_.target) nearest.push_back(column);
    }
    for (size_t i = 0; i < nearest.size() && exemplars_.size() < kMaxBorrowed; ++i) {
      AddNeighbours(task_.source, nearest[i], 12, 4);
    }
  }

  void AddOwnParallels() {
    for (const auto& [source, x] : setting_.row->cells) {
      const int target = corpus_.Parallel(task_.source, task_.target, source);
      if (target < 0 || source == task_.source) continue;
      if (const Form* y = setting_.row->Find(target)) {
        Add(x, *y, 5 + std::min((corpus_.TagDistance(source, task_.source) - 1) / 2, 2), -1);
      }
    }
  }

  // How an exemplar's row inflects beside the input's, on the witnesses that both have.
  struct Agreement {
    int agree = 0, disagree = 0;
    int best = 0;  // 0 without a witness, 2 if the most telling one agrees, else 1.
    int suffix =
        0;  // 0 without a witness, else 1 more than the mean shared suffix of the first few.
  };

  Agreement Compare(int row) const {
    constexpr int kFew = 4;
    Agreement agreement;
    const uint32_t bag = row < 0 ? 0 : corpus_.bag(row, task_.source);
    if (bag == 0) return agreement;
    int compared = 0, suffixes = 0;
    for (const Cell* witness : setting_.witnesses) {
      const uint32_t other = corpus_.bag(row, witness->column);
      if (other == 0 || witness->column == task_.source) continue;
      const bool same = other - bag == witness->form.bag - task_.input.bag;
      ++(same ? agreement.agree : agreement.disagree);
      if (compared == 0) agreement.best = 1 + same;
      if (compared == kFew) continue;
      ++compared;
      suffixes +=
          SharedSuffix(witness->form.symbols, corpus_.form(row, witness->column)->symbols, 4);
    }
    if (compared > 0) agreement.suffix = 1 + (suffixes + compared / 2) / compared;
    return agreement;
  }

  // In a form of several words it is often the first that inflects. 0 if the input is one word, 6
  // if the first words are equal, and else 1 more than their shared suffix.
  int FirstWordMatch(StringView other) const {
    if (first_word_.size() == task_.input.symbols.size()) return 0;
    other = other.substr(0, other.find(corpus_.space()));
    return other == first_word_ ? 6 : 1 + SharedSuffix(other, first_word_, 4);
  }

  // 0 if either row has no category, 1 if one's categories are all the other's too, and else 2.
  int CategoryMatch(int row) const {
    if (!task_.row || task_.row->categories.empty()) return 0;
    if (row < 0) return 1;
    const Categories &a = task_.row->categories, &b = corpus_.rows()[row].categories;
    if (b.empty()) return 0;
    const bool agree = std::includes(a.begin(), a.end(), b.begin(), b.end()) ||
                       std::includes(b.begin(), b.end(), a.begin(), a.end());
    return agree ? 1 : 2;
  }

  void Add(const Form& x, const Form& y, int origin, int row) {
    const String &a = task_.input.symbols, &b = x.symbols;
    const size_t longest = std::max(b.size(), y.symbols.size());
    if (longest > std::max(kLongForm, kMaxLengthRatio * a.size())) return;
    const int common = std::min(a.size(), b.size());
    const int suffix = SharedSuffix(a, b, 7);
    const int prefix = std::mismatch(a.begin(), a.begin() + common, b.begin()).first - a.begin();
    int shape = 0;  // How far the classes go on matching, before the shared suffix.
    while (shape < 3 && suffix + shape < common &&
           corpus_.BroadClass(a.rbegin()[suffix + shape]) ==
               corpus_.BroadClass(b.rbegin()[suffix + shape])) {
      ++shape;
    }
    const Symbol* vowels = task_.input.last_vowels;
    const Agreement agreement = Compare(row);
    const int features[] = {
        kSuffixMatch + (a == b ? 8 : suffix),
        kPrefixMatch + std::min(prefix, 5),
        kShapeMatch + shape,
        kVowelMatch + (vowels[0] == x.last_vowels[0]) + 2 * (vowels[1] == x.last_vowels[1]),
        kLengthGap + std::min(std::abs(int(a.size()) - int(b.size())), 3),
        kOrigin + origin,
        kAgreement + 4 * std::min(agreement.disagree, 3) + std::min(agreement.agree, 3),
        kBestWitness + agreement.best,
        kWitnessSuffix + agreement.suffix,
        kFirstWord + FirstWordMatch(b),
        kCategories + CategoryMatch(row),
    };
    Exemplar exemplar{&x, &y, y.bag - x.bag, prefix, 0, {}};
    float score = 0;
    for (size_t i = 0; i < exemplar.features.size(); ++i) {
      score += weights_[exemplar.features[i] = features[i]];
    }
    exemplar.mass = std::exp(score) * (row < 0 ? 1 : corpus_.rows()[row].weight);
    exemplars_.push_back(exemplar);
  }

  const EditCorpus& corpus_;
  const Task& task_;
  const Setting& setting_;
  const Analogy::Weights& weights_;
  StringView first_word_;
  std::vector<Exemplar> exemplars_;
};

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
  analysis.exemplars = ExemplarFinder(corpus_, task, setting, weights).Find();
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
