#include "edit/familiarity.h"

#include <utility>

#include "edit/hashing.h"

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

uint64_t ValueKey(int column, StringView word) {
  uint64_t key = Mix(0, column);
  for (const Symbol symbol : word) key = Mix(key, symbol);
  return key;
}

}  // namespace

Familiarity::Familiarity(std::shared_ptr<const Model> model)
    : model_(std::move(model)), strangeness_(1 << kPlaceBits) {
  std::vector<const Row*> last_row(strangeness_.size());
  for (const Row& row : model_->corpus().rows()) {
    if (model_->basis().folds.Hides(model_->fold(), row.item)) continue;
    for (const auto& [column, form] : row.cells) {
      values_.insert(ValueKey(column, form.symbols));
      ForEachGram(form.symbols, [&](size_t place) {
        strangeness_[place] += std::exchange(last_row[place], &row) != &row;
      });
    }
  }
  for (float& value : strangeness_) value = 1 / (1 + value);
}

std::vector<double> Familiarity::ScoreSounds(const Row& row, const StringList& candidates) const {
  std::vector<bool> is_own(strangeness_.size());
  for (const Cell& cell : row.cells) {
    ForEachGram(cell.form.symbols, [&](size_t place) { is_own[place] = true; });
  }
  std::vector<double> scores;
  for (const String& candidate : candidates.strings) {
    double& score = scores.emplace_back(0);
    ForEachGram(model_->corpus().vocabulary().Encode(candidate), [&](size_t place) {
      if (!is_own[place]) score -= strangeness_[place];
    });
  }
  return scores;
}

std::vector<double> Familiarity::ScoreValues(int column, const StringList& candidates) const {
  std::vector<double> scores;
  for (const String& candidate : candidates.strings) {
    const String word = model_->corpus().vocabulary().Encode(candidate);
    scores.push_back(values_.count(ValueKey(column, word)));
  }
  return scores;
}

}  // namespace stringbp::edit
