#include "patterns/sampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/errors.h"
#include "base/parallel.h"

namespace stringbp::patterns {
namespace {

// The share of the words in the base distribution's bilingual patterns that have a link.
constexpr double kLinkedShare = 0.5;
// A link between the relative positions x and y has the prior weight
// kLinkWeight * exp(-kTension |x - y|) / n, where the target has n words.
constexpr double kLinkWeight = 8;
constexpr double kTension = 4;

// Exact updates settle on the first patterns that they meet: `only __ also` takes its words before
// `not only` can form, and a long pattern waits many sweeps for its first use. So the burn-in finds
// phrases first, then tries extensions of them freely, and keeps weak patterns back until its end.
// A small corpus offers a pattern fewer chances, so each must count for more.
Bias BurnInBias(double done, size_t words) {
  const double novelty = std::max(1e-4, 30.0 / words);
  return {done < 0.25, std::pow(3, 1 - done), done < 0.5 ? novelty : 0};
}

int Longest(const Corpus* corpus) {
  if (corpus && corpus->longest() > kLongestSentence) {
    throw InputError("a sentence can have " + std::to_string(kLongestSentence) + " words at most");
  }
  return corpus ? corpus->longest() : 0;
}

std::vector<Label> ColourEachWord(const Corpus& corpus) {
  std::vector<Label> labels(corpus.num_words());
  for (size_t i = 0; i < corpus.size(); ++i) {
    const auto first = labels.begin() + corpus[i].start;
    std::iota(first, first + corpus[i].size, 0);
  }
  return labels;
}

// Sets slopes[i] to exp(kTension * the relative position of word i).
void FillSlopes(int length, std::vector<double>& slopes) {
  const double half_step = std::exp(kTension / 2 / length);
  slopes.assign(length, half_step);
  for (int i = 1; i < length; ++i) slopes[i] = slopes[i - 1] * half_step * half_step;
}

// Draws an index in proportion to its weight. Overwrites the weights.
int Choose(double* weights, int count, Random& random) {
  std::partial_sum(weights, weights + count, weights);
  const double point = random.Uniform() * weights[count - 1];
  return std::count_if(weights, weights + count - 1, [&](double sum) { return sum <= point; });
}

void Require(bool holds) {
  if (!holds) throw InputError("the sampler's state does not fit the corpus");
}

// Checks that the words that `is_coloured` picks, and only those, are labelled as by Store.
template <class Predicate>
void CheckColours(const Corpus& corpus, const std::vector<Label>& labels, Predicate is_coloured) {
  Require(labels.size() == corpus.num_words());
  for (size_t i = 0; i < corpus.size(); ++i) {
    std::vector<int> sizes;
    for (size_t word = corpus[i].start; word < corpus[i].start + corpus[i].size; ++word) {
      Require(is_coloured(word) == (labels[word] != kAbsent));
      if (labels[word] == kAbsent) continue;
      const size_t label = labels[word];
      if (label == sizes.size()) sizes.push_back(0);
      Require(label < sizes.size() && ++sizes[label] <= kMostWords);
    }
  }
}

void CheckLinks(const Corpus& target, const Corpus& source, const std::vector<Label>& links) {
  Require(links.size() == source.num_words());
  for (size_t i = 0; i < source.size(); ++i) {
    std::vector<int> uses(target[i].size);
    for (int s = 0; s < source[i].size; ++s) {
      const Label t = links[source[i].start + s];
      Require(t == kAbsent || (static_cast<size_t>(t) < uses.size() && ++uses[t] == 1));
    }
  }
}

}  // namespace

Sampler::Sampler(std::shared_ptr<const Corpus> target, std::shared_ptr<const Corpus> source,
                 SamplerOptions options)
    : target_(std::move(target)),
      source_(std::move(source)),
      options_(options),
      target_colouring_(options.concentration, options.mean_words, Longest(target_.get())),
      source_colouring_(options.concentration, options.mean_words, Longest(source_.get())),
      weights_(target_->longest() + Longest(source_.get())) {
  if (target_->size() == 0) throw InputError("the corpus has no sentences");
  state_.colours = ColourEachWord(*target_);
  if (source_) {
    if (source_->size() != target_->size()) throw InputError("the two sides differ in length");
    translations_.emplace(*target_, *source_);
    translation_probs_.resize(target_->longest() * source_->longest());
    state_.source_colours = ColourEachWord(*source_);
    state_.links.assign(source_->num_words(), kAbsent);
  }
  LogLikelihood();
}

void Sampler::Restore(SamplerState state) {
  CheckColours(*target_, state.colours, [](size_t) { return true; });
  if (source_) {
    CheckLinks(*target_, *source_, state.links);
    CheckColours(*source_, state.source_colours,
                 [&](size_t word) { return state.links[word] == kAbsent; });
  }
  Require(state.visits >= 0 && state.tallies.size() == state.patterns.size());
  const auto is_word = [](Word word, const Corpus* corpus) {
    return corpus && static_cast<size_t>(word) < corpus->num_types();
  };
  for (const Pattern& pattern : state.patterns) {
    for (const auto& [word, source, joined] : pattern) {
      Require(is_word(word, target_.get()) &&
              (source == kNoWord || is_word(source, source_.get())));
    }
  }

  Restaurant& restaurant = target_colouring_.restaurant();
  for (const Pattern& pattern : state_.patterns) restaurant.Find(PatternKey(pattern)).tally = -1;
  state_ = std::move(state);
  restaurant.Reserve(state_.patterns.size());
  for (size_t i = 0; i < state_.patterns.size(); ++i) {
    restaurant.Find(PatternKey(state_.patterns[i])).tally = i;
  }
  LogLikelihood();
}

// Seats every pattern afresh, which also makes the restaurants agree with a new state.
double Sampler::LogLikelihood() {
  target_colouring_.restaurant().UnseatAll();
  source_colouring_.restaurant().UnseatAll();
  double log_weight = 0;
  for (size_t i = 0; i < target_->size(); ++i) {
    Load(i);
    log_weight += target_colouring_.SeatAll() + source_colouring_.SeatAll();
    for (int t = 0; t < target_words_.size; ++t) {
      if (source_of_[t] != kAbsent) log_weight += std::log(LinkPrior(t, source_of_[t]));
    }
  }
  return log_weight;
}

void Sampler::Sweep() {
  const bool is_sample = sweeps() >= options_.burn_in;
  const Bias bias =
      is_sample ? Bias() : BurnInBias(1.0 * sweeps() / options_.burn_in, target_->num_words());
  target_colouring_.set_bias(bias);
  source_colouring_.set_bias(bias);
  for (size_t i = state_.visits % target_->size(); i < target_->size(); ++i, ++state_.visits) {
    if (i % 64 == 0) CheckInterrupt();
    Random random(Scramble(options_.seed) + state_.visits);
    Load(i);
    RecolourTarget(random);
    if (source_) RecolourAndLinkSource(random);
    if (is_sample) Tally();
  }
}

void Sampler::Load(size_t sentence) {
  target_words_ = (*target_)[sentence];
  source_of_.assign(target_words_.size, kAbsent);
  if (source_) {
    source_words_ = (*source_)[sentence];
    translations_->Fill(*source_, target_words_, source_words_, translation_probs_.data());
    FillSlopes(target_words_.size, target_slopes_);
    FillSlopes(source_words_.size, source_slopes_);
    for (int s = 0; s < source_words_.size; ++s) {
      const Word word = source_words_.words[s];
      source_colouring_.tokens()[s] = {ElementKey(word), source_->unigram(word)};
      if (const Label t = state_.links[source_words_.start + s]; t != kAbsent) source_of_[t] = s;
    }
    source_colouring_.Load(state_.source_colours.data() + source_words_.start, source_words_.size,
                           4 * source_words_.size);
  }
  for (int t = 0; t < target_words_.size; ++t) {
    target_colouring_.tokens()[t] = TargetToken(t, source_of_[t]);
  }
  target_colouring_.Load(state_.colours.data() + target_words_.start, target_words_.size,
                         4 * target_words_.size + 2 * source_words_.size);
}

inline Token Sampler::TargetToken(int t, int s) const {
  const Word word = target_words_.words[t];
  const double prob = target_->unigram(word);
  if (s == kAbsent) return {ElementKey(word), source_ ? prob * (1 - kLinkedShare) : prob};
  return {ElementKey(word, source_words_.words[s]),
          prob * kLinkedShare * translation_probs_[s * target_words_.size + t]};
}

inline double Sampler::LinkPrior(int t, int s) const {
  const auto [low, high] = std::minmax(target_slopes_[t], source_slopes_[s]);
  return kLinkWeight * low / (high * target_words_.size);
}

// Splits a pattern in two, or joins two, without passing through the patterns between.
void Sampler::MoveTail(Colouring& colouring, int position, Random& random) {
  const int size = colouring.TailSize(position);
  if (size == 1) return;
  colouring.Remove(position, size);
  colouring.Insert(Choose(weights_.data(), colouring.WeighTail(weights_.data()), random));
}

// A linked word takes its source word along to its new colour.
void Sampler::RecolourTarget(Random& random) {
  for (int t = 0; t < target_words_.size; ++t) {
    target_colouring_.Remove(t, 1);
    const int count = target_colouring_.WeighWord(weights_.data());
    target_colouring_.Insert(Choose(weights_.data(), count, random));
    MoveTail(target_colouring_, t, random);
  }
  target_colouring_.Store(state_.colours.data() + target_words_.start);
}

// Draws each source word's link and colour together, from all that are open to it.
void Sampler::RecolourAndLinkSource(Random& random) {
  unlinked_.clear();
  for (int t = 0; t < target_words_.size; ++t) {
    if (source_of_[t] == kAbsent) unlinked_.push_back(t);
  }
  for (int s = 0; s < source_words_.size; ++s) {
    Label& link = state_.links[source_words_.start + s];
    if (link == kAbsent) {
      source_colouring_.Remove(s, 1);
    } else {
      source_colouring_.Hold(s);
      source_of_[link] = kAbsent;
      target_colouring_.Change(link, TargetToken(link, kAbsent));
      unlinked_.push_back(link);
    }

    const int colours = source_colouring_.WeighWord(weights_.data());
    int count = colours;
    for (const int t : unlinked_) {
      weights_[count++] = LinkPrior(t, s) * target_colouring_.WeighChange(t, TargetToken(t, s));
    }

    if (const int choice = Choose(weights_.data(), count, random); choice < colours) {
      link = kAbsent;
      source_colouring_.Insert(choice);
      MoveTail(source_colouring_, s, random);
    } else {
      link = std::exchange(unlinked_[choice - colours], unlinked_.back());
      unlinked_.pop_back();
      source_of_[link] = s;
      target_colouring_.Change(link, TargetToken(link, s));
    }
  }
  source_colouring_.Store(state_.source_colours.data() + source_words_.start);
}

void Sampler::Tally() {
  state_.uses += target_colouring_.colours().size();
  for (const Colouring::Colour& colour : target_colouring_.colours()) {
    Restaurant::Entry& entry = *colour.entry;
    if (entry.tally < 0) {
      if (entry.uses < options_.least_uses) continue;
      entry.tally = state_.tallies.size();
      state_.tallies.push_back(0);
      Pattern& pattern = state_.patterns.emplace_back(colour.size);
      for (int k = 0; k < colour.size; ++k) {
        const int t = colour.positions[k], s = source_of_[t];
        pattern[k] = {target_words_.words[t], s == kAbsent ? kNoWord : source_words_.words[s],
                      k > 0 && t == colour.positions[k - 1] + 1};
      }
    }
    ++state_.tallies[entry.tally];
  }
}

}  // namespace stringbp::patterns
