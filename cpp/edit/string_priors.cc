#include "edit/string_priors.h"

#include <cmath>
#include <utility>

#include "edit/data/hashing.h"

namespace stringbp::edit {
namespace {

constexpr int kPlaceBits = 18;

// Calls visit(place) for each bigram and trigram of a word between its marks.
template <typename Visit>
void ForEachGram(StringView word, Visit visit) {
  Symbol before = kOutside, last = kStart;
  for (size_t i = 0; i <= word.size(); ++i) {
    const Symbol symbol = i < word.size() ? Vocabulary::Known(word[i]) : kEnd;
    const uint64_t bigram = Mix(0, last, symbol);
    visit(bigram >> (64 - kPlaceBits));
    if (i > 0) visit(Mix(bigram, before) >> (64 - kPlaceBits));
    before = std::exchange(last, symbol);
  }
}

constexpr size_t kOrder = 5;
// Four times the smoothing of Witten and Bell, since a column has few forms.
constexpr double kPerFollower = 4;

// Calls visit(history, next) for each symbol of a word, and for its end.
template <typename Visit>
void ForEachEvent(StringView word, Visit visit) {
  String padded(kOrder - 1, kStart);
  for (const Symbol symbol : word) padded += Vocabulary::Known(symbol);
  padded += kEnd;
  for (size_t i = 0; i <= word.size(); ++i)
    visit(StringView(padded).substr(i, kOrder - 1), padded[i + kOrder - 1]);
}

uint64_t ValueKey(int column, StringView word) {
  uint64_t key = Mix(0, column);
  for (const Symbol symbol : word) key = Mix(key, symbol);
  return key;
}

}  // namespace

StringPriors::StringPriors(std::shared_ptr<const Model> model, bool sequences)
    : model_(std::move(model)),
      rarity_(1 << kPlaceBits),
      ngrams_(model_->corpus().columns(), {0, kPerFollower}) {
  std::vector<const Row*> last_row(rarity_.size());
  for (const Row& row : model_->corpus().rows()) {
    if (model_->basis().folds.Hides(model_->fold(), row.item)) continue;
    for (const auto& [column, form] : row.cells) {
      values_.insert(ValueKey(column, form.symbols));
      ForEachGram(form.symbols, [&](size_t place) {
        rarity_[place] += std::exchange(last_row[place], &row) != &row;
      });
      if (!sequences) continue;
      SmoothedCounts& counts = ngrams_[column];
      ForEachEvent(form.symbols,
                   [&](StringView history, Symbol next) { counts.Add(history, next, 1); });
    }
  }
  for (float& value : rarity_) value = 1 / (1 + value);
}

double StringPriors::ScoreSequence(int column, StringView word, bool over_bigram) const {
  const SmoothedCounts& counts = ngrams_.at(column);
  const double uniform = 1.0 / model_->corpus().vocabulary().size();
  double score = 0;
  ForEachEvent(word, [&](StringView history, Symbol next) {
    const double bigram =
        over_bigram ? counts.Probability(history.substr(kOrder - 2), next, uniform) : 1;
    score += std::log(counts.Probability(history, next, uniform) / bigram);
  });
  return score;
}

std::vector<double> StringPriors::Score(Kind kind, const Row& row, int column,
                                        const StringList& candidates) const {
  std::vector<bool> is_own;
  if (kind == kSounds) {
    is_own.resize(rarity_.size());
    for (const Cell& cell : row.cells) {
      ForEachGram(cell.form.symbols, [&](size_t place) { is_own[place] = true; });
    }
  }
  std::vector<double> scores;
  for (const String& candidate : candidates.strings) {
    const String word = model_->corpus().vocabulary().Encode(candidate);
    double& score = scores.emplace_back(0);
    if (kind == kSounds) {
      ForEachGram(word, [&](size_t place) { score -= is_own[place] ? 0 : rarity_[place]; });
    } else {
      score = kind == kValues ? values_.count(ValueKey(column, word))
                              : ScoreSequence(column, word, kind == kSequences);
    }
  }
  return scores;
}

}  // namespace stringbp::edit
