#include "paradigms/affixes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "base/parallel.h"
#include "base/random.h"
#include "sums/smoothed_counts.h"

namespace stringbp::paradigms {
namespace {

// The free rounds find affixes that are too long, since they take in what many stems end with. Then
// each symbol of an affix pays a penalty, which only those that truly mark their column can afford.
constexpr int kFreeRounds = 5, kRounds = 25;
constexpr double kLengthPenalty = 0.3;
constexpr size_t kMaxAffix[] = {5, 10}, kMinStem = 2;  // Prefixes, then suffixes.
constexpr double kConcentration = 2, kSymbolOfAffix = 0.5;
constexpr Symbol kEdge = 0;
constexpr size_t kDonorsTried = 64;

// A form whose stem runs from `begin` up to `end`.
struct AffixedForm {
  String form;
  int column;
  size_t begin = 0, end = 0;

  StringView prefix() const { return StringView(form).substr(0, begin); }
  StringView stem() const { return StringView(form).substr(begin, end - begin); }
  StringView suffix() const { return StringView(form).substr(end); }
};

// For each side of a form, the probability that its affix has each length.
using Posterior = std::array<std::vector<double>, 2>;

StringView Affix(const AffixedForm& word, int side, size_t length) {
  return StringView(word.form).substr(side ? word.form.size() - length : 0, length);
}

// Expected counts under the forms' posteriors.
class Counts {
 public:
  Counts(const std::vector<AffixedForm>& forms, const std::vector<Posterior>& posteriors) {
    for (size_t i = 0; i < forms.size(); ++i) {
      const AffixedForm& word = forms[i];
      for (const int side : {0, 1}) {
        for (size_t length = 0; length < posteriors[i][side].size(); ++length) {
          affixes_[{word.column, side, Affix(word, side, length)}] += posteriors[i][side][length];
        }
      }
      ForEachStem(word, posteriors[i], [&](size_t prefix, size_t suffix, StringView padded) {
        const double count = posteriors[i][0][prefix] * posteriors[i][1][suffix];
        for (size_t j = 2; count > 1e-3 && j < padded.size(); ++j) {
          stems_.Add(padded.substr(j - 2, 2), padded[j], count);
        }
      });
      alphabet_.insert(word.form.begin(), word.form.end());
    }
  }

  // The form's new posterior. Its own share of the affixes' counts is left out, or every form
  // would be explained best by an affix of its own. Each symbol of one is weighed by `penalty`.
  Posterior Infer(const AffixedForm& word, const Posterior& former, double penalty) const {
    const double uniform = 1.0 / (alphabet_.size() + 1);
    Posterior affixes = former, posterior = former;
    for (const int side : {0, 1}) {
      for (size_t length = 0; length < former[side].size(); ++length) {
        const StringView affix = Affix(word, side, length);
        double base = 1 - kSymbolOfAffix;
        for (const Symbol symbol : affix)
          base *= kSymbolOfAffix * stems_.Probability({}, symbol, uniform);
        const double others = affixes_.at({word.column, side, affix}) - former[side][length];
        affixes[side][length] =
            (std::max(others, 0.0) + kConcentration * base) * std::pow(penalty, length);
        posterior[side][length] = 0;
      }
    }
    double total = 0;
    ForEachStem(word, former, [&](size_t prefix, size_t suffix, StringView padded) {
      double weight = affixes[0][prefix] * affixes[1][suffix];
      for (size_t j = 2; j < padded.size(); ++j) {
        weight *= stems_.Probability(padded.substr(j - 2, 2), padded[j], uniform);
      }
      posterior[0][prefix] += weight, posterior[1][suffix] += weight, total += weight;
    });
    if (!(total > 0)) return former;  // The form is so long that its weight underflows.
    for (auto& side : posterior) {
      for (double& probability : side) probability /= total;
    }
    return posterior;
  }

 private:
  // Calls visit(prefix length, suffix length, the stem between marks) for each way to cut a form.
  template <typename Visit>
  static void ForEachStem(const AffixedForm& word, const Posterior& posterior, Visit visit) {
    const size_t size = word.form.size();
    String padded;
    for (size_t prefix = 0; prefix < posterior[0].size(); ++prefix) {
      for (size_t suffix = 0; suffix < posterior[1].size(); ++suffix) {
        if (prefix + suffix + std::min(kMinStem, size) > size) break;
        padded.assign(2, kEdge).append(word.form, prefix, size - prefix - suffix) += kEdge;
        visit(prefix, suffix, padded);
      }
    }
  }

  SmoothedCounts stems_{10, 0};
  std::map<std::tuple<int, int, StringView>, double> affixes_;
  std::set<Symbol> alphabet_;
};

void FindStems(std::vector<AffixedForm>& forms) {
  // At first each symbol of an affix halves its probability.
  std::vector<Posterior> posteriors(forms.size());
  for (size_t i = 0; i < forms.size(); ++i) {
    for (const int side : {0, 1}) {
      for (size_t length = 0; length <= std::min(kMaxAffix[side], forms[i].form.size()); ++length) {
        posteriors[i][side].push_back(std::pow(0.5, length + 1));
      }
    }
  }
  for (int round = 0; round < kRounds; ++round) {
    const Counts counts(forms, posteriors);
    for (size_t i = 0; i < forms.size(); ++i) {
      CheckInterrupt();
      posteriors[i] =
          counts.Infer(forms[i], posteriors[i], round < kFreeRounds ? 1 : kLengthPenalty);
    }
  }
  for (size_t i = 0; i < forms.size(); ++i) {
    const auto likeliest = [&](int side) {
      const auto& lengths = posteriors[i][side];
      return std::max_element(lengths.begin(), lengths.end()) - lengths.begin();
    };
    forms[i].end = forms[i].form.size() - likeliest(1);
    forms[i].begin = std::min<size_t>(likeliest(0), forms[i].end);
  }
}

// The word's stem between the affixes of one of the `donors`, drawn at odds that grow with the
// ending that their stems share.
String WithBorrowedAffixes(const AffixedForm& word, const std::vector<const AffixedForm*>& donors,
                           uint64_t seed) {
  Random random(seed);
  const StringView stem = word.stem();
  const AffixedForm* chosen = nullptr;
  double total = 0;
  for (size_t i = 0; i < kDonorsTried; ++i) {
    const AffixedForm* donor = donors[random.Next() % donors.size()];
    const StringView other = donor->stem();
    const long shared =
        std::mismatch(stem.rbegin(), stem.rend(), other.rbegin(), other.rend()).first -
        stem.rbegin();
    const double odds = std::exp(2 * std::min(shared, 3L));
    if (random.Uniform() * (total += odds) < odds) chosen = donor;
  }
  return String(chosen->prefix()).append(stem).append(chosen->suffix());
}

}  // namespace

std::pair<std::vector<String>, std::vector<String>> Reinflect(
    const std::vector<std::pair<String, int>>& forms_and_columns,
    const std::vector<std::pair<int, int>>& wanted, uint64_t seed) {
  std::vector<AffixedForm> forms;
  for (const auto& [form, column] : forms_and_columns) forms.push_back({form, column});
  FindStems(forms);
  std::map<int, std::vector<const AffixedForm*>> by_column;
  std::vector<String> stems, guesses;
  for (const AffixedForm& word : forms) {
    by_column[word.column].push_back(&word);
    stems.emplace_back(word.stem());
  }
  for (const auto& [word, column] : wanted) {
    guesses.push_back(
        WithBorrowedAffixes(forms.at(word), by_column.at(column), Scramble(seed) + guesses.size()));
  }
  return {stems, guesses};
}

}  // namespace stringbp::paradigms
