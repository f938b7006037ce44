#include "tagging/transitions.h"

#include <map>

#include "base/errors.h"

namespace stringbp::tagging {

Transitions::Transitions(size_t classes, const std::vector<Ngram>& ngrams,
                         std::vector<double> fixed)
    : classes_(classes), num_ngrams_(ngrams.size()), fixed_(std::move(fixed)) {
  const InputError malformed("the table of transitions is malformed");
  if (!classes || fixed_.size() != (classes + 1) * (classes + 1)) throw malformed;
  std::vector<Ngram> histories;
  std::map<Ngram, int32_t> state_of, ngram_of;
  const auto add_state = [&](const Ngram& history) {
    if (!state_of.emplace(history, histories.size()).second) return;
    histories.push_back(history);
    class_of_.push_back(history.back());
  };
  for (size_t c = 0; c < classes; ++c) add_state({int32_t(c)});
  for (const Ngram& ngram : ngrams) {
    const auto is_class = [=](size_t c) { return c < classes; };
    if (!std::all_of(ngram.begin(), ngram.end(), is_class)) throw malformed;
    ngram_of.emplace(ngram, ngram_of.size());
    for (size_t size = 2; size < ngram.size(); ++size) add_state({&ngram[0], &ngram[size]});
  }

  histories.emplace_back();  // The start's.
  sources_.resize(num_states());
  Ngram ending;
  for (int32_t state = 0; size_t(state) <= start(); ++state) {
    for (int32_t c = 0; size_t(c) < classes; ++c) {
      ending = histories[state];
      int32_t next = c;
      for (ending.push_back(c); ending.size() > 1; ending.erase(ending.begin())) {
        if (const auto found = ngram_of.find(ending); found != ngram_of.end()) {
          firings_.push_back({state, c, found->second});
        }
        if (const auto found = state_of.find(ending); next == c && found != state_of.end()) {
          next = found->second;
        }
      }
      next_.push_back(next);
      if (size_t(state) < start()) sources_[next].push_back(state);
    }
  }
  constexpr size_t kCellsPerFiring = 8;  // About how many dense cells cost as much as one firing.
  is_mostly_ones_ = is_dense() && firings_.size() * kCellsPerFiring < classes * classes &&
                    std::all_of(fixed_.begin(), fixed_.end(), [](double x) { return x == 0; });
  stops_.Reset(1, num_states(), 0);
  for (size_t state = 0; state < num_states(); ++state) stops_[0][state] = std::exp(LogStop(state));
}

void Transitions::SetWeights(const double* weights) {
  log_weights_.Reset(start() + 1, classes_, kLogZero);
  for (size_t state = 0; state <= start(); ++state) {
    const size_t from = state == start() ? classes_ : class_of_[state];
    for (size_t c = 0; c < classes_; ++c) log_weights_[state][c] = Fixed(from, c);
  }
  for (const auto& [state, c, ngram] : firings_) log_weights_[state][c] += weights[ngram];
  weights_.Reset(start() + 1, classes_, 0);
  transposed_.Reset(classes_, classes_, 0);
  for (size_t state = 0; state <= start(); ++state) {
    for (size_t c = 0; c < classes_; ++c) {
      weights_[state][c] = std::exp(log_weights_[state][c]);
      if (state < classes_) transposed_[c][state] = weights_[state][c];
    }
  }
  excesses_.clear();
  for (const auto& [state, c, _] : firings_) excesses_.push_back(weights_[state][c] - 1);
}

void Transitions::MostlyOnesProduct(const double* in, int32_t Firing::* read,
                                    int32_t Firing::* write, double* out) const {
  std::fill_n(out, classes_, RowSum(in, weights_.width()));
  for (size_t i = 0; i < firings_.size(); ++i) {
    out[firings_[i].*write] += in[firings_[i].*read] * excesses_[i];
  }
}

void Transitions::Forward(const double* from, double* to) const {
  std::fill_n(to, PaddedWidth(num_states()), 0);
  if (is_mostly_ones_) return MostlyOnesProduct(from, &Firing::state, &Firing::next_class, to);
  if (is_dense()) return AddProduct(from, 1, classes_, weights_[0], weights_.width(), to);
  for (size_t state = 0; state < num_states(); ++state) {
    const double mass = from[state];
    if (mass == 0) continue;
    for (size_t c = 0; c < classes_; ++c) to[Next(state, c)] += mass * weights_[state][c];
  }
}

void Transitions::Backward(const double* to, double* from) const {
  std::fill_n(from, PaddedWidth(num_states()), 0);
  if (is_mostly_ones_) return MostlyOnesProduct(to, &Firing::next_class, &Firing::state, from);
  if (is_dense()) return AddProduct(to, 1, classes_, transposed_[0], weights_.width(), from);
  for (size_t state = 0; state < num_states(); ++state) {
    double sum = 0;
    for (size_t c = 0; c < classes_; ++c) sum += weights_[state][c] * to[Next(state, c)];
    from[state] = sum;
  }
}

void Transitions::BestForward(const double* log_from, double* log_to) const {
  std::fill_n(log_to, PaddedWidth(num_states()), kLogZero);
  if (is_dense())
    return MaxPlusProduct(log_from, classes_, log_weights_[0], weights_.width(), log_to);
  for (size_t state = 0; state < num_states(); ++state) {
    for (size_t c = 0; c < classes_; ++c) {
      double& best = log_to[Next(state, c)];
      best = std::max(best, log_from[state] + log_weights_[state][c]);
    }
  }
}

void Transitions::AddArcSums(const double* from, const double* to, size_t count, Rows& sums) const {
  constexpr size_t kCachedRows = 64;
  const size_t width = PaddedWidth(num_states());
  if (is_mostly_ones_) {
    for (const auto& [state, c, _] : firings_) {
      double sum = 0;
      for (size_t row = 0; row < count * width; row += width)
        sum += from[row + state] * to[row + c];
      sums[state][c] += sum;
    }
    return;
  }
  for (size_t begin = 0; begin < count; begin += kCachedRows) {
    const size_t end = std::min(count, begin + kCachedRows);
    for (size_t state = 0; state < num_states(); ++state) {
      if (is_dense()) {
        AddProduct(from + begin * width + state, width, end - begin, to + begin * width, width,
                   sums[state]);
        continue;
      }
      for (size_t row = begin * width; row < end * width; row += width) {
        const double mass = from[row + state];
        if (mass == 0) continue;
        for (size_t c = 0; c < classes_; ++c) sums[state][c] += mass * to[row + Next(state, c)];
      }
    }
  }
}

void Transitions::AddCounts(const Rows& sums, ExactGrid grid, double* counts) const {
  for (const auto& [state, c, ngram] : firings_) {
    counts[ngram] += grid(sums[state][c] * weights_[state][c]);
  }
}

}  // namespace stringbp::tagging
