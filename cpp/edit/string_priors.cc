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

// Calls visit(order, history's key, event's key) for the orders from 1 at each place of a word.
template <typename Visit>
void ForEachEvent(int column, StringView word, Visit visit) {
  for (size_t i = 0; i <= word.size(); ++i) {
    const Symbol symbol = i < word.size() ? Vocabulary::Known(word[i]) : kEnd;
    uint64_t history = Mix(0, column);
    for (size_t order = 1; order <= kOrder; ++order) {
      visit(order, history, Mix(history, kOutside, symbol));
      history = Mix(history, order <= i ? Vocabulary::Known(word[i - order]) : kStart);
    }
  }
}

uint64_t ValueKey(int column, StringView word) {
  uint64_t key = Mix(0, column);
  for (const Symbol symbol : word) key = Mix(key, symbol);
  return key;
}

}  // namespace

StringPriors::StringPriors(std::shared_ptr<const Model> model, bool sequences)
    : model_(std::move(model)), rarity_(1 << kPlaceBits) {
  std::vector<const Row*> last_row(rarity_.size());
  const auto count_of = [&](uint64_t key) -> Count& {
    const uint32_t place = places_.Insert(key, counts_.size());
    return place < counts_.size() ? counts_[place] : counts_.emplace_back();
  };
  for (const Row& row : model_->corpus().rows()) {
    if (model_->basis().folds.Hides(model_->fold(), row.item)) continue;
    for (const auto& [column, form] : row.cells) {
      values_.insert(ValueKey(column, form.symbols));
      ForEachGram(form.symbols, [&](size_t place) {
        rarity_[place] += std::exchange(last_row[place], &row) != &row;
      });
      if (!sequences) continue;
      ForEachEvent(column, form.symbols, [&](size_t, uint64_t history, uint64_t event) {
        const bool is_new = count_of(event).as_event++ == 0;
        Count& count = count_of(history);
        ++count.as_history, count.followers += is_new;
      });
    }
  }
  for (float& value : rarity_) value = 1 / (1 + value);
}

// Interpolates as Witten and Bell do, with more in reserve.
double StringPriors::ScoreSequence(int column, StringView word, bool over_bigram) const {
  const auto count = [&](uint64_t key) {
    const uint32_t* place = places_.Get(key);
    return place ? counts_[*place] : Count();
  };
  double score = 0, probability = 0, by_bigram = 1;
  ForEachEvent(column, word, [&](size_t order, uint64_t history, uint64_t event) {
    if (order == 1) probability = 1.0 / model_->corpus().vocabulary().size();
    if (const Count seen = count(history); seen.as_history > 0) {
      const double reserve = 4 * seen.followers;
      probability = (count(event).as_event + reserve * probability) / (seen.as_history + reserve);
    }
    if (order == 2 && over_bigram) by_bigram = probability;
    if (order == kOrder) score += std::log(probability / by_bigram);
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
