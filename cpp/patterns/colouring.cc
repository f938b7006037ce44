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
      powers_(longest) {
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

// `alone` describes the words in hand. extend(colour, follows, precedes) describes a colour with
// them in it, given whether they come right after one of its words, and right before one.
template <class Extend>
[[gnu::always_inline]] inline int Colouring::Weigh(Option alone, Extend extend, double* weights) {
  const int count = colours_.size();
  const PriorRatios prior = ratios_[present_ + held_.size - 1][count];
  const Label left = labels_[held_.positions[0]], right = labels_[held_.positions[0] + 2];
  const auto weigh = [&](int c) {
    const Option option = extend(colours_[c], c == left, c == right);
    weights[c] = prior.join * (restaurant_.Uses(option.key) + option.base) / colours_[c].weight();
  };
  // Most colours neither touch the words nor make a pattern that is in use. Taking that for granted
  // in a loop without branches, and then weighing the others again, is what makes the sampler fast.
  for (int first = 0; first < count; first += 64) {
    uint64_t may_be_used = 0;
    for (int c = std::min(count, first + 64); c-- > first;) {
      const Option option = extend(colours_[c], false, false);
      weights[c] = prior.join * option.base / colours_[c].weight();
      may_be_used = 2 * may_be_used + restaurant_.MayHave(option.key);
    }
    for (; may_be_used != 0; may_be_used &= may_be_used - 1) {
      weigh(first + __builtin_ctzll(may_be_used));
    }
  }
  if (left != kAbsent) weigh(left);
  if (right != kAbsent) weigh(right);
  const double prob = (restaurant_.Uses(alone.key) + alone.base) /
                      (restaurant_.customers() + restaurant_.concentration());
  weights[count] = prior.open * prob * bias_.new_colour;

  if (bias_.novelty > 0 || bias_.only_neighbours) {
    // The cap keeps rare words from being swept into patterns at random.
    const double cap = std::max(prob, alone.base / restaurant_.concentration()) / 20;
    const double novelty = prior.join * std::min(bias_.novelty, cap);
    for (int c = 0; c < count; ++c) {
      const bool is_open = weights[c] > 0 && (!bias_.only_neighbours || c == left || c == right);
      weights[c] = is_open ? weights[c] + novelty : 0;
    }
  }
  return count + 1;
}

int Colouring::WeighWord(double* weights) {
  const Token token = tokens_[held_.positions[0]];
  const auto extend = [this, token](const Colour& colour, bool follows, bool precedes) {
    const Key element = token.key + follows * kJoined + precedes * (kRadix * kJoined);
    const int runs = colour.runs + 1 - follows - precedes;
    const double grown =
        follows || precedes ? colour.prob * restaurant_.Shape(colour.size + 1, runs) : colour.grown;
    return Option{colour.opened + colour.power * element, grown * token.prob};
  };
  return Weigh({token.key, restaurant_.Shape(1, 1) * token.prob}, extend, weights);
}

int Colouring::WeighTail(double* weights) {
  const int position = held_.positions[0];
  Describe(held_, position);
  const auto extend = [this, position](const Colour& colour, bool follows, bool) {
    const int size = std::min(colour.size + held_.size, kMostWords + 1);
    const int runs = std::min(colour.runs + held_.runs - follows, size);
    const int fits = colour.positions[colour.size - 1] < position;
    return Option{fits * (colour.key + colour.power * (held_.key + follows * kJoined)),
                  fits * restaurant_.Shape(size, runs) * colour.prob * held_.prob};
  };
  return Weigh({held_.key, held_.base}, extend, weights);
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
