#include "patterns/colouring.h"

#include <algorithm>
#include <cmath>

namespace stringbp::patterns {
namespace {

double LogPrior(int words, int colours) {
  return colours == 0 ? 0 : std::lgamma(colours + 1) - std::log(words) - words * std::log(colours);
}

}  // namespace

Colouring::Colouring(double concentration, double mean_words, int longest)
    : restaurant_(concentration, mean_words),
      ratios_(longest),
      tokens_(longest),
      labels_(longest + 2),
      powers_(longest),
      keys_(longest),
      known_(longest + 1) {
  for (int words = 0; words < longest; ++words) {
    for (int colours = 0; colours <= words; ++colours) {
      const double before = LogPrior(words, colours);
      ratios_[words].push_back({std::exp(LogPrior(words + 1, colours) - before),
                                std::exp(LogPrior(words + 1, colours + 1) - before)});
    }
  }
}

inline void Colouring::Describe(Colour& colour, int cursor) {
  Key before = 0, after = 0, power = 1, at_cursor = 1;
  double prob = 1;
  int runs = 0, previous = -2;
  for (int k = 0; k < colour.size; ++k) {
    const int position = colour.positions[k];
    const bool joined = position == previous + 1, passed = position < cursor;
    const Key term = power * (tokens_[position].key + joined * kJoined);
    powers_[position] = power;
    power *= kRadix;
    before += passed ? term : 0;
    after += passed ? 0 : term;
    at_cursor = passed ? power : at_cursor;
    prob *= tokens_[position].prob;
    runs += !joined;
    previous = position;
  }
  colour.key = before + after;
  colour.opened = before + after * kRadix;
  colour.power = at_cursor;
  colour.runs = runs;
  colour.prob = prob;
  colour.base = prob * restaurant_.Shape(colour.size, runs);
  colour.grown = prob * restaurant_.Shape(colour.size + 1, runs + 1);
}

inline void Colouring::Reseat(Colour& colour, int cursor) {
  if (colour.entry) restaurant_.Unseat(*colour.entry);
  Describe(colour, cursor);
  colour.entry = &restaurant_.Find(colour.key);
  restaurant_.Seat(*colour.entry);
}

void Colouring::Load(const Label* labels, int length, int changes) {
  restaurant_.Reserve(length + changes);
  colours_.clear();
  length_ = length;
  present_ = 0;
  labels_[0] = labels_[length + 1] = kAbsent;
  for (int position = 0; position < length; ++position) {
    const Label label = labels_[position + 1] = labels[position];
    if (label == kAbsent) continue;
    if (static_cast<size_t>(label) == colours_.size()) colours_.emplace_back();
    Colour& colour = colours_[label];
    colour.positions[colour.size++] = position;
    restaurant_.Prefetch(tokens_[position].key);
    ++present_;
  }
  for (Colour& colour : colours_) {
    Describe(colour, 0);
    restaurant_.Prefetch(colour.key);
  }
  for (Colour& colour : colours_) colour.entry = &restaurant_.Find(colour.key);
}

void Colouring::Store(Label* labels) const {
  Label next = 0;
  for (int position = 0; position < length_; ++position) {
    const int first = has(position) ? colours_[labels_[position + 1]].positions[0] : -1;
    labels[position] = first < 0 ? kAbsent : first == position ? next++ : labels[first];
  }
}

double Colouring::SeatAll() {
  double log_prob = LogPrior(present_, colours_.size());
  for (const Colour& colour : colours_) {
    const double total = restaurant_.customers() + restaurant_.concentration();
    log_prob += std::log((colour.entry->uses + colour.base) / total);
    restaurant_.Seat(*colour.entry);
  }
  return log_prob;
}

int Colouring::TailSize(int position) const {
  const Colour& colour = colours_[labels_[position + 1]];
  int size = 1;
  while (colour.positions[colour.size - size] != position) ++size;
  return size;
}

void Colouring::Remove(int position, int count) {
  const Label label = labels_[position + 1];
  Colour& colour = colours_[label];
  held_.size = 0;
  int kept = 0;
  for (int k = 0; k < colour.size; ++k) {
    if (const int16_t word = colour.positions[k]; word >= position && held_.size < count) {
      held_.positions[held_.size++] = word;
      labels_[word + 1] = kAbsent;
    } else {
      colour.positions[kept++] = word;
    }
  }
  present_ -= count;
  colour.size = kept;
  if (kept > 0) return Reseat(colour, position);
  restaurant_.Unseat(*colour.entry);
  colour = colours_.back();
  if (&colour != &colours_.back()) {
    for (int k = 0; k < colour.size; ++k) labels_[colour.positions[k] + 1] = label;
  }
  colours_.pop_back();
}

int Colouring::WeighWord(double* weights) {
  const int position = held_.positions[0];
  const Token token = tokens_[position];
  const int count = colours_.size();
  for (int c = 0; c < count; ++c) {
    keys_[c] = colours_[c].opened + colours_[c].power * token.key;
    weights[c] = colours_[c].grown * token.prob;
  }
  const Label left = labels_[position], right = labels_[position + 2];
  if (left != kAbsent) keys_[left] += colours_[left].power * kJoined;
  if (right != kAbsent) keys_[right] += colours_[right].power * kRadix * kJoined;
  for (const Label c : {left, right}) {
    if (c == kAbsent) continue;
    const Colour& colour = colours_[c];
    const double shape = restaurant_.Shape(colour.size + 1, colour.runs - (left == right));
    weights[c] = shape * colour.prob * token.prob;
  }

  return FinishWeights(token.key, restaurant_.Shape(1, 1) * token.prob, weights);
}

int Colouring::WeighTail(double* weights) {
  const int position = held_.positions[0];
  Describe(held_, position);
  for (size_t c = 0; c < colours_.size(); ++c) {
    const Colour& colour = colours_[c];
    const int last = colour.positions[colour.size - 1], size = colour.size + held_.size;
    const bool fits = last < position && size <= kMostWords, joined = last == position - 1;
    const int runs = colour.runs + held_.runs - joined;
    keys_[c] = fits ? colour.key + colour.power * (held_.key + joined * kJoined) : 0;
    weights[c] = fits ? restaurant_.Shape(size, runs) * colour.prob * held_.prob : 0;
  }
  return FinishWeights(held_.key, held_.base, weights);
}

// On entry, keys_ and weights describe each colour's pattern with the held words: its key and its
// `base`, both 0 if it is not allowed. `key` and `base` describe the held words alone.
inline int Colouring::FinishWeights(Key key, double base, double* weights) {
  // Few of these patterns are in use. Sifting them without a branch is what makes the sampler fast.
  const int count = colours_.size();
  int num_known = 0;
  for (int c = 0; c < count; ++c) {
    known_[num_known] = c;
    num_known += restaurant_.MayHave(keys_[c]) & (keys_[c] != 0);
  }
  for (int k = 0; k < num_known; ++k) restaurant_.Prefetch(keys_[known_[k]]);
  for (int k = 0; k < num_known; ++k) weights[known_[k]] += restaurant_.Uses(keys_[known_[k]]);

  const PriorRatios prior = ratios_[present_ + held_.size - 1][count];
  const double alone =
      (restaurant_.Uses(key) + base) / (restaurant_.customers() + restaurant_.concentration());
  // The cap keeps rare words from being swept into patterns at random.
  const double novelty = std::min(bias_.novelty, alone / 20);
  for (int c = 0; c < count; ++c) {
    weights[c] = prior.join * (weights[c] / colours_[c].weight() + (weights[c] > 0 ? novelty : 0));
  }
  if (bias_.only_neighbours) {
    const Label left = labels_[held_.positions[0]], right = labels_[held_.positions[0] + 2];
    for (int c = 0; c < count; ++c) weights[c] *= c == left || c == right;
  }
  weights[count] = prior.open * alone * bias_.new_colour;
  return count + 1;
}

void Colouring::Insert(int choice) {
  if (static_cast<size_t>(choice) == colours_.size()) colours_.emplace_back();
  Colour& colour = colours_[choice];
  for (int i = 0; i < held_.size; ++i) {
    const int position = held_.positions[i];
    int k = colour.size++;
    for (; k > 0 && colour.positions[k - 1] > position; --k) {
      colour.positions[k] = colour.positions[k - 1];
    }
    colour.positions[k] = position;
    labels_[position + 1] = choice;
  }
  present_ += held_.size;
  Reseat(colour, held_.positions[0] + 1);
}

void Colouring::Hold(int position) {
  held_.size = 1;
  held_.positions[0] = position;
}

double Colouring::WeighChange(int position, Token token) const {
  const Colour& colour = colours_[labels_[position + 1]];
  const Key key = colour.key + powers_[position] * (token.key - tokens_[position].key);
  const int32_t uses = restaurant_.MayHave(key) ? restaurant_.Uses(key) : 0;
  return (uses + colour.base * token.prob / tokens_[position].prob) / colour.weight();
}

void Colouring::Change(int position, Token token) {
  tokens_[position] = token;
  Reseat(colours_[labels_[position + 1]], 0);
}

}  // namespace stringbp::patterns
