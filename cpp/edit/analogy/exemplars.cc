#include "edit/analogy/exemplars.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "edit/analogy/features.h"

namespace stringbp::edit {
namespace {

using namespace analogy_features;

constexpr size_t kSuffixNeighbours = 160;
constexpr size_t kPrefixNeighbours = 48;
constexpr size_t kEnoughExemplars = 24;  // With fewer, parallel columns lend theirs.
constexpr size_t kMaxBorrowed = 96;
constexpr int kFewWitnesses = 4;  // Those whose endings are compared.
// An exemplar with a form longer than this, and several times as long as the input, is passed over.
// It would have to be aligned again for every input, and is like none of them.
constexpr size_t kLongForm = 200, kMaxLengthRatio = 4;

// How many of the lowest fields of two packed words are equal, up to `most`.
int EqualFields(uint64_t a, uint64_t b, int width, int most) {
  return std::min(__builtin_ctzll((a ^ b) | uint64_t{1} << 63) / width, most);
}

int CommonLength(const Form& a, const Form& b) {
  return std::min(a.symbols.size(), b.symbols.size());
}

// `most` is at most Form::kPackedSymbols.
int SharedSuffix(const Form& a, const Form& b, int most) {
  return EqualFields(a.ending, b.ending, Form::kSymbolBits, std::min(CommonLength(a, b), most));
}

int SharedPrefix(const Form& a, const Form& b) {
  const int packed = EqualFields(a.beginning, b.beginning, Form::kSymbolBits, CommonLength(a, b));
  if (packed < Form::kPackedSymbols) return packed;
  const String &x = a.symbols, &y = b.symbols;
  return std::mismatch(x.begin(), x.end(), y.begin(), y.end()).first - x.begin();
}

class ExemplarFinder {
 public:
  ExemplarFinder(const EditCorpus& corpus, const Task& task, const Setting& setting,
                 const Analogy::Weights& weights)
      : corpus_(corpus),
        task_(task),
        setting_(setting),
        weights_(weights),
        first_word_(task.input.symbols.data(),
                    std::min(task.input.symbols.find(corpus.space()), task.input.symbols.size())) {
    std::copy_if(setting.witnesses.begin(), setting.witnesses.end(), std::back_inserter(witnesses_),
                 [&](const Cell* witness) { return witness->column != task.source; });
  }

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
    const std::vector<int> rows = Neighbours(source, target, by_suffix, by_prefix);
    // The rows lie all over memory, so all are asked for before any is read.
    for (const int row : rows) {
      __builtin_prefetch(&corpus_.rows()[row].weight);
      Prefetch(corpus_.form(row, source));
      for (int i = 0; i < std::min<int>(witnesses_.size(), kFewWitnesses); ++i) {
        Prefetch(corpus_.form(row, witnesses_[i]->column));
      }
    }
    for (const int row : rows) {
      Add(*corpus_.form(row, source), *corpus_.form(row, target), corpus_.bag(row, target), origin,
          row);
    }
  }

  static void Prefetch(const Form* form) {
    if (form) __builtin_prefetch(form), __builtin_prefetch(&form->ending_classes);
  }

  // The rows of other items that show both columns: all of them, or those nearest to the input.
  std::vector<int> Neighbours(int source, int target, size_t by_suffix, size_t by_prefix) const {
    const int own_item = setting_.row ? setting_.row->item : -1;
    const uint32_t *const sources = corpus_.bags(source), *const targets = corpus_.bags(target);
    // Bags are odd. Whether a row has both is a coin toss, so it must not cost a branch.
    const auto is_usable = [&](int row) -> size_t {
      if (own_item >= 0 && own_item == corpus_.rows()[row].item) return 0;
      return sources[row] & targets[row] & 1;
    };
    std::vector<int> taken(by_suffix + by_prefix);
    size_t count = 0;
    if (const std::vector<int>& all = corpus_.by_suffix(target); all.size() <= taken.size()) {
      taken.erase(std::copy_if(all.begin(), all.end(), taken.begin(), is_usable), taken.end());
      return taken;
    }
    thread_local std::vector<char> marks;  // By row. All are 0 between calls.
    if (marks.size() < corpus_.rows().size()) marks.resize(corpus_.rows().size());
    char* const is_taken = marks.data();
    // Walks outwards from where the input would stand in a sorted column.
    const auto walk = [&](const std::vector<int>& rows, auto before_input, size_t wanted) {
      const long middle =
          std::partition_point(rows.begin(), rows.end(), before_input) - rows.begin();
      const long reach = std::min(rows.size(), 20 * wanted);
      const size_t enough = count + wanted;
      const auto offer = [&](size_t i) {
        if (i >= rows.size() || count == enough) return;
        const int row = taken[count] = rows[i];
        count += is_usable(row) & ~is_taken[row];
      };
      for (long step = 0; step < reach && count < enough; ++step) {
        offer(middle + step), offer(middle - 1 - step);
      }
    };
    const auto word = [&](int row) -> StringView { return corpus_.form(row, source)->symbols; };
    const StringView input = task_.input.symbols;
    walk(corpus_.by_prefix(source), [&](int row) { return word(row) < input; }, by_prefix);
    const size_t by_beginning = count;
    for (size_t i = 0; i < by_beginning; ++i) is_taken[taken[i]] = true;
    walk(
        corpus_.by_suffix(source), [&](int row) { return SuffixOrder(word(row), input); },
        by_suffix);
    for (size_t i = 0; i < by_beginning; ++i) is_taken[taken[i]] = false;
    taken.resize(count);
    return taken;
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
        Add(x, *y, y->bag, 5 + std::min((corpus_.TagDistance(source, task_.source) - 1) / 2, 2),
            -1);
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
    Agreement agreement;
    const uint32_t bag = row < 0 ? 0 : corpus_.bag(row, task_.source);
    if (bag == 0) return agreement;
    int compared = 0, suffixes = 0;
    for (const Cell* witness : witnesses_) {
      const uint32_t other = corpus_.bag(row, witness->column);
      if (other == 0) continue;
      const bool same = other - bag == witness->form.bag - task_.input.bag;
      ++(same ? agreement.agree : agreement.disagree);
      if (compared == 0) agreement.best = 1 + same;
      if (compared == kFewWitnesses) continue;
      ++compared;
      suffixes += SharedSuffix(witness->form, *corpus_.form(row, witness->column), 4);
    }
    if (compared > 0) agreement.suffix = 1 + (suffixes + compared / 2) / compared;
    return agreement;
  }

  // In a form of several words it is often the first that inflects. 0 if the input is one word, 6
  // if the first words are equal, and else 1 more than their shared suffix.
  int FirstWordMatch(StringView other) const {
    if (first_word_.size() == task_.input.symbols.size()) return 0;
    other = other.substr(0, other.find(corpus_.space()));
    const auto last = other.rbegin(),
               end = last + std::min({other.size(), first_word_.size(), size_t{4}});
    return other == first_word_ ? 6
                                : 1 + (std::mismatch(last, end, first_word_.rbegin()).first - last);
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

  // It takes the bag of `y` apart, so that it need not read `y` itself.
  void Add(const Form& x, const Form& y, uint32_t y_bag, int origin, int row) {
    const Form& input = task_.input;
    const String &a = input.symbols, &b = x.symbols;
    const size_t limit = std::max(kLongForm, kMaxLengthRatio * a.size());
    if ((row < 0 || corpus_.longest() > limit) && std::max(b.size(), y.symbols.size()) > limit)
      return;
    const int suffix = SharedSuffix(input, x, 7), prefix = SharedPrefix(input, x);
    // How far the classes go on matching, before the shared suffix.
    const int skipped = Form::kClassBits * suffix;
    const int shape = EqualFields(input.ending_classes >> skipped, x.ending_classes >> skipped,
                                  Form::kClassBits, std::min(CommonLength(input, x) - suffix, 3));
    const Symbol* vowels = task_.input.last_vowels;
    const Agreement agreement = Compare(row);
    const int features[] = {
        kSuffixMatch + (input.bag == x.bag && a == b ? 8 : suffix),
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
    Exemplar& exemplar = exemplars_.emplace_back();
    exemplar.x = &x, exemplar.y = &y, exemplar.script = y_bag - x.bag, exemplar.prefix = prefix;
    const double* const weights = weights_.data();
    double score = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < std::size(features); ++i) {
      score += weights[features[i]];
      exemplar.features[i] = features[i];
    }
    exemplar.mass = std::exp(float(score)) * (row < 0 ? 1 : corpus_.rows()[row].weight);
  }

  const EditCorpus& corpus_;
  const Task& task_;
  const Setting& setting_;
  const Analogy::Weights& weights_;
  StringView first_word_;
  std::vector<const Cell*> witnesses_;  // Those of the setting, but for the source.
  std::vector<Exemplar> exemplars_;
};

}  // namespace

std::vector<Exemplar> FindExemplars(const EditCorpus& corpus, const Task& task,
                                    const Setting& setting, const Analogy::Weights& weights) {
  return ExemplarFinder(corpus, task, setting, weights).Find();
}

}  // namespace stringbp::edit
