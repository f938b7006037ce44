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

// Appends a word, after a history of start marks and before an end mark.
void AppendPadded(StringView word, String& text) {
  text.append(kOrder - 1, kStart);
  for (const Symbol symbol : word) text += Vocabulary::Known(symbol);
  text += kEnd;
}

uint64_t ValueKey(StringView word) {
  uint64_t key = 0;
  for (const Symbol symbol : word) key = Mix(key, symbol);
  return key;
}

bool Sees(const Model& model, const Row& row) {
  return !model.basis().folds.Hides(model.fold(), row.item);
}

}  // namespace

StringPriors::StringPriors(std::shared_ptr<const Model> model, bool sequences)
    : model_(std::move(model)),
      sequences_(sequences),
      grams_(1 << kPlaceBits),
      columns_(model_->corpus().columns()) {
  const std::vector<Row>& rows = model_->corpus().rows();
  for (int row = 0; row < int(rows.size()); ++row) {
    if (!Sees(*model_, rows[row])) continue;
    for (const Cell& cell : rows[row].cells) {
      ForEachGram(cell.form.symbols, [&](size_t place) {
        grams_[place].rows += std::exchange(grams_[place].last_row, row) != row;
      });
    }
  }
}

const StringPriors::Column& StringPriors::Counted(int column) const {
  Column& counted = columns_.at(column);
  std::call_once(counted.is_counted, [&] {
    const EditCorpus& corpus = model_->corpus();
    String text;
    for (size_t row = 0; row < corpus.rows().size(); ++row) {
      const Form* form = corpus.form(row, column);
      if (!form || !Sees(*model_, corpus.rows()[row])) continue;
      counted.values.Insert(ValueKey(form->symbols), 0);
      if (sequences_) AppendPadded(form->symbols, text);
    }
    counted.ngrams.emplace(std::move(text), kOrder - 1);
  });
  return counted;
}

double StringPriors::ScoreSequence(const ContextTree& ngrams, StringView word,
                                   bool over_bigram) const {
  String padded;
  AppendPadded(word, padded);
  double score = 0;
  for (size_t i = kOrder - 1; i < padded.size(); ++i) {
    double probability = 1.0 / model_->corpus().vocabulary().size(), bigram = probability;
    ngrams.ForEachContext(&padded[i], [&](size_t length, ContextTree::Counts counts) {
      const double added = kPerFollower * counts.followers;
      probability = (counts.hits + added * probability) / (counts.total + added);
      if (length <= 1) bigram = probability;
    });
    score += std::log(over_bigram ? probability / bigram : probability);
  }
  return score;
}

std::vector<double> StringPriors::Score(Kind kind, const Row& row, int column,
                                        const StringList& candidates) const {
  std::vector<bool> is_own;
  if (kind == kSounds) {
    is_own.resize(grams_.size());
    for (const Cell& cell : row.cells) {
      ForEachGram(cell.form.symbols, [&](size_t place) { is_own[place] = true; });
    }
  }
  std::vector<double> scores;
  for (const String& candidate : candidates.strings) {
    const String word = model_->corpus().vocabulary().Encode(candidate);
    double& score = scores.emplace_back(0);
    if (kind == kSounds) {
      ForEachGram(word, [&](size_t place) {
        score -= is_own[place] ? 0 : 1.0f / (1 + grams_[place].rows);
      });
    } else if (kind == kValues) {
      score = Counted(column).values.Get(ValueKey(word)) != nullptr;
    } else {
      score = ScoreSequence(*Counted(column).ngrams, word, kind == kSequences);
    }
  }
  return scores;
}

}  // namespace stringbp::edit
