#include "paradigms/guesser.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "base/parallel.h"
#include "edit/data/hashing.h"

namespace stringbp::paradigms {
namespace {

using edit::Mix;

constexpr Symbol kBoundary = 0, kVowel = 1, kConsonant = 2;
constexpr double kUnseenSymbol = 1e-3, kUnseenRewrite = 1e-3;
// About what a symbol of a stem costs, in nats. It only chooses what to score in full.
constexpr float kSymbolCost = 2.5;
constexpr size_t kScoredPerGuess = 3, kEndingLength = 5;
constexpr size_t kSpellingFeatures = 8, kChoices = 12;

// The distributions in `counts_`.
enum Distribution : uint64_t {
  kLemmaSymbol,
  kLemmaSymbolByPart,
  kLemmaStartByPart,
  kLemmaShapeByPart,
  kLemmaVowel,
  kFormSymbol,
  kTailByEnd,
  kHeadByStart,
  kTailByHead,
  kTailByVowels,
  kBothByShape,
  kHeadByEnd,
  kTailByFormEnd,
  kHeadByFormStart,
  kCellByFormEnd,
  kStemLength,
  kStemEndByTail,
  kLemmaSidesByShape,
};

// Calls visit(context, symbol) for each symbol of a text but its closing kBoundary.
// The context is the `order` - 1 symbols that follow it.
template <class Visit>
void ForEachNgram(StringView text, size_t order, Visit visit) {
  for (size_t i = 0; i + 1 < text.size(); ++i) visit(text.substr(i + 1, order - 1), text[i]);
}

}  // namespace

const size_t Guesser::kFeatures = 1 + kSpellingFeatures + 2 * kChoices + 4;

// Each has kBoundary at both ends. The shape and the vowels run backwards.
struct Guesser::Views {
  String forwards, backwards, shape, vowels;

  size_t length() const { return forwards.size() - 2; }
  static StringView First(StringView view, size_t count) { return view.substr(1, count); }
};

Guesser::Views Guesser::View(StringView word) const {
  Views views;
  views.forwards.append(1, kBoundary).append(word).append(1, kBoundary);
  views.backwards.assign(views.forwards.rbegin(), views.forwards.rend());
  for (const Symbol symbol : views.backwards) {
    const Symbol kind = symbol == kBoundary ? symbol : vowels_.count(symbol) ? kVowel : kConsonant;
    views.shape += kind;
    if (kind != kConsonant) views.vowels += symbol;
  }
  return views;
}

template <class Visit>
std::vector<float> Guesser::ForEachSymbol(const Views& lemma, int part, Visit visit) const {
  enum { kWhole, kLastSymbol, kEnding, kPooled, kStart, kShape, kShapeReversed, kVowels };
  std::vector<float> logs(kSpellingFeatures);
  size_t left = lemma.length();  // The symbols from this one to the end.
  ForEachNgram(lemma.forwards, 5, [&](StringView context, Symbol symbol) {
    // Parts of speech share their stems' sounds, and differ most in their endings.
    const double pooled =
        visit(Mix(0, kLemmaSymbol, 0), context.substr(0, 2), symbol, kUnseenSymbol);
    const double own = left < kEndingLength ? visit(Mix(0, kLemmaSymbolByPart, Mix(part, left)),
                                                    context, symbol, pooled)
                                            : pooled;
    logs[kWhole] += std::log(own);
    logs[left == 0 ? kLastSymbol : kEnding] += std::log(own / pooled);
    if (left-- < 2) logs[kPooled] += std::log(pooled);
  });
  // The first three symbols, such as a noun's capital.
  const StringView start =
      StringView(lemma.backwards).substr(std::max<size_t>(lemma.length(), 2) - 2);
  ForEachNgram(start, 4, [&](StringView context, Symbol symbol) {
    const double pooled = visit(Mix(0, kLemmaStartByPart, 0), context, symbol, kUnseenSymbol);
    logs[kStart] +=
        std::log(visit(Mix(0, kLemmaStartByPart, part + 1), context, symbol, pooled) / pooled);
  });
  ForEachNgram(lemma.shape, 12, [&](StringView context, Symbol symbol) {
    logs[kShape] += std::log(visit(Mix(0, kLemmaShapeByPart, part), context, symbol, 1.0 / 3));
  });
  const String reversed(lemma.shape.rbegin(), lemma.shape.rend());
  ForEachNgram(reversed, 6, [&](StringView context, Symbol symbol) {
    logs[kShapeReversed] +=
        std::log(visit(Mix(1, kLemmaShapeByPart, part), context, symbol, 1.0 / 3));
  });
  ForEachNgram(lemma.vowels, 4, [&](StringView context, Symbol symbol) {
    logs[kVowels] += std::log(visit(Mix(0, kLemmaVowel, part), context, symbol, kUnseenSymbol));
  });
  return logs;
}

template <class Visit>
void Guesser::ForEachChoice(const Views& lemma, const Views& form, int cell, const Rewrite& head,
                            const Rewrite& tail, Visit visit) const {
  const uint64_t h = head.Hash(), t = tail.Hash();
  const auto choice = [&](Distribution which, uint64_t given, StringView context, uint64_t what) {
    visit(Mix(0, which, given), context, what, kUnseenRewrite);
  };
  const size_t stem_length = form.length() - head.from.size() - tail.from.size();
  const String whole_head(1, static_cast<Symbol>(h));
  choice(kTailByEnd, cell, Views::First(lemma.backwards, tail.to.size() + 3), t);
  choice(kHeadByStart, cell, Views::First(lemma.forwards, head.to.size() + 3), h);
  choice(kTailByHead, cell, whole_head, t);
  choice(kTailByVowels, cell, Views::First(lemma.vowels, 3), t);
  choice(kBothByShape, cell, Views::First(lemma.shape, 10), Mix(0, h, t));
  choice(kHeadByEnd, cell, Views::First(lemma.backwards, 5), h);
  choice(kTailByFormEnd, cell, Views::First(form.backwards, tail.from.size() + 3), t);
  choice(kHeadByFormStart, cell, Views::First(form.forwards, head.from.size() + 3), h);
  choice(kCellByFormEnd, 0, Views::First(form.backwards, 6), cell);
  choice(kStemLength, Mix(0, parts_[cell], h), {}, stem_length);
  // These two pool the cells, so they have more examples.
  const StringView stem = StringView(form.shape).substr(1 + tail.from.size(), stem_length);
  choice(kStemEndByTail, 0, String(1, static_cast<Symbol>(t)),
         Rewrite{String(stem.substr(0, 2)), {}}.Hash());
  choice(kLemmaSidesByShape, parts_[cell], Views::First(lemma.shape, 12),
         Rewrite{head.to, tail.to}.Hash());
}

void Guesser::Rewrites::Add(const Rewrite& rewrite, int cell) {
  const uint64_t hash = rewrite.Hash();
  const uint32_t number = numbers.Insert(hash, entries.size());
  if (number == entries.size()) {
    const String& from = rewrite.from;
    const int literals = from.size() - std::count(from.begin(), from.end(), kAny);
    entries.push_back({rewrite, literals, {}});
  }
  auto& uses = entries[number].uses;
  const uint32_t place = use_places.Insert(Mix(0, hash, cell), uses.size());
  if (place == uses.size()) uses.emplace_back(cell, 0);
  ++uses[place].second;
}

SmoothedCounts::Estimate Guesser::Estimate(uint64_t condition, StringView context, uint64_t outcome,
                                           double base) const {
  return counts_.Get(condition, context.begin(), context.end(), outcome, base);
}

Guesser::Guesser(const std::vector<const Paradigm*>& paradigms, std::vector<int> parts,
                 StringView vowels)
    : parts_(std::move(parts)), vowels_(vowels.begin(), vowels.end()), cell_counts_(parts_.size()) {
  const auto add = [&](uint64_t condition, StringView context, uint64_t outcome, double base) {
    counts_.Add(condition, context.begin(), context.end(), outcome, 1);
    return base;
  };
  for (const Paradigm* paradigm : paradigms) {
    CheckInterrupt();
    const Views lemma = View(paradigm->lemma);
    std::unordered_set<int> own_parts;
    for (size_t i = 0; i < paradigm->cells.size(); ++i) {
      const int cell = paradigm->cells[i];
      const Views form = View(paradigm->forms[i]);
      const Alternation alternation(paradigm->forms[i], paradigm->lemma);
      ++cell_counts_[cell], ++form_count_;
      heads_.Add(alternation.head, cell);
      tails_.Add(alternation.tail, cell);
      ForEachChoice(lemma, form, cell, alternation.head, alternation.tail, add);
      ForEachNgram(form.forwards, 3, [&](StringView context, Symbol symbol) {
        add(Mix(0, kFormSymbol, 0), context, symbol, kUnseenSymbol);
      });
      if (!own_parts.insert(parts_[cell]).second) continue;
      ForEachSymbol(lemma, parts_[cell], add);
    }
  }
}

double Guesser::LogBackground(StringView word) const {
  double total = 0;
  ForEachNgram(View(word).forwards, 3, [&](StringView context, Symbol symbol) {
    const uint64_t condition = Mix(0, kFormSymbol, 0);
    total += std::log(Estimate(condition, context, symbol, kUnseenSymbol).probability);
  });
  return total;
}

// In order of cell. A score is the rewrite's log probability there, plus what it saves in spelling.
std::vector<Guesser::Match> Guesser::Matches(const Rewrites& rewrites, StringView word,
                                             bool at_end) const {
  std::vector<Match> matches;
  for (const Rewrites::Entry& entry : rewrites.entries) {
    const size_t length = entry.rewrite.from.size();
    if (length >= word.size()) continue;
    if (!entry.rewrite.Matches(word.substr(at_end ? word.size() - length : 0))) continue;
    for (const auto& [cell, count] : entry.uses) {
      const float share = static_cast<float>(count) / cell_counts_[cell];
      matches.push_back({cell, &entry, std::log(share) + kSymbolCost * entry.literals});
    }
  }
  std::stable_sort(matches.begin(), matches.end(),
                   [](const Match& a, const Match& b) { return a.cell < b.cell; });
  return matches;
}

std::vector<Guesser::Guess> Guesser::Propose(StringView word, size_t count) const {
  struct Pairing {
    float score;
    const Match *head, *tail;
  };
  const auto heads = Matches(heads_, word, false), tails = Matches(tails_, word, true);
  std::vector<Pairing> pairings;
  auto first = heads.begin();
  for (const Match& tail : tails) {
    while (first != heads.end() && first->cell < tail.cell) ++first;
    const float score = tail.score + std::log(cell_counts_[tail.cell]);
    for (auto head = first; head != heads.end() && head->cell == tail.cell; ++head) {
      if (head->entry->rewrite.from.size() + tail.entry->rewrite.from.size() >= word.size())
        continue;
      pairings.push_back({score + head->score, &*head, &tail});
    }
  }
  const size_t scored = std::min(pairings.size(), kScoredPerGuess * count);
  std::partial_sort(pairings.begin(), pairings.begin() + scored, pairings.end(),
                    [](const Pairing& a, const Pairing& b) {
                      return std::tie(b.score, a.tail, a.head) < std::tie(a.score, b.tail, b.head);
                    });
  pairings.resize(scored);

  struct Spelling {
    Views views;
    std::vector<float> features;
  };
  std::map<std::pair<String, int>, Spelling> spellings;  // By lemma and part of speech.
  const Views form = View(word);
  std::vector<Guess> guesses;
  for (const auto& [score, head_match, tail_match] : pairings) {
    const Rewrite &head = head_match->entry->rewrite, &tail = tail_match->entry->rewrite;
    const size_t stem_end = word.size() - tail.from.size();
    Guess guess{{}, tail_match->cell, {}};
    head.AppendResult(word, guess.lemma);
    guess.lemma += word.substr(head.from.size(), stem_end - head.from.size());
    tail.AppendResult(word.substr(stem_end), guess.lemma);

    const auto [place, is_new] = spellings.try_emplace({guess.lemma, parts_[guess.cell]});
    Spelling& lemma = place->second;
    if (is_new) {
      lemma.views = View(guess.lemma);
      lemma.features = ForEachSymbol(lemma.views, parts_[guess.cell],
                                     [&](auto... event) { return Estimate(event...).probability; });
    }

    std::vector<float>& features = guess.features;
    features.reserve(kFeatures);
    features.push_back(0);
    features.insert(features.end(), lemma.features.begin(), lemma.features.end());
    const size_t choices = features.size();
    ForEachChoice(lemma.views, form, guess.cell, head, tail, [&](auto... event) {
      const auto [probability, depth] = Estimate(event...);
      features.push_back(std::log(probability));
      features.push_back(depth);
    });
    const float log_cell = std::log(static_cast<float>(cell_counts_[guess.cell]) / form_count_);
    const float rewritten = head.from.size() + tail.from.size(), length = guess.lemma.size();
    features.insert(features.end(), {log_cell, score, length, rewritten});
    features[0] = log_cell + features[1] + features[choices] + features[choices + 2];
    guesses.push_back(std::move(guess));
  }

  // An analysis that several pairs of rewrites lead to keeps the likeliest.
  std::stable_sort(guesses.begin(), guesses.end(),
                   [](const Guess& a, const Guess& b) { return a.features[0] > b.features[0]; });
  std::vector<Guess> best;
  for (Guess& guess : guesses) {
    const auto same = [&](const Guess& g) {
      return g.cell == guess.cell && g.lemma == guess.lemma;
    };
    if (best.size() < count && std::none_of(best.begin(), best.end(), same)) {
      best.push_back(std::move(guess));
    }
  }
  return best;
}

}  // namespace stringbp::paradigms
