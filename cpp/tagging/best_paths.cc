#include "tagging/best_paths.h"

#include <map>

#include "base/parallel.h"

namespace stringbp::tagging {
namespace {

// The best way to finish a path backwards is known from the Viterbi scores. So each further path
// shares its end with one that is already found, leaves it once, and then follows those scores.
class Search {
 public:
  Search(const Transitions& transitions, const Lattice& lattice, size_t wanted)
      : transitions_(transitions), lattice_(lattice), wanted_(wanted) {}

  std::vector<Path> Run() {
    Viterbi();
    const size_t n = lattice_.length;
    for (size_t state = 0; state < transitions_.num_states(); ++state) {
      Offer(ended_[n][state] + transitions_.LogStop(state), {n, state, 0, n, 0});
    }
    while (paths_.size() < wanted_ && !detours_.empty()) {
      CheckInterrupt();
      const auto best = detours_.extract(detours_.begin());
      Follow(best.key(), best.mapped());
    }
    return std::move(paths_);
  }

 private:
  // A path that is in `state` after `position` tokens, has a segment of `next_class` from there to
  // `rejoins`, and is path number `parent` from there on.
  struct Detour {
    size_t position, state, parent, rejoins;
    int32_t next_class;
  };

  void Viterbi() {
    const size_t states = transitions_.num_states();
    ended_.Reset(lattice_.length + 1, states, kLogZero);
    entered_.Reset(lattice_.length + 1, states, kLogZero);
    for (size_t c = 0; c < transitions_.num_classes(); ++c) {
      entered_[0][c] = transitions_.LogWeight(transitions_.start(), c);
    }
    for (size_t end = 1; end <= lattice_.length; ++end) {
      double* best = ended_[end];
      for (size_t size = 1; size <= lattice_.Longest(end); ++size) {
        const double *before = entered_[end - size],
                     *scores = lattice_.scores[lattice_.Span(end, size)];
        ForRow(ended_.width(),
               [=](size_t s) { best[s] = kLarger(best[s], before[s] + scores[s]); });
      }
      transitions_.BestForward(best, entered_[end]);
    }
  }

  void Offer(double score, const Detour& detour) {
    const size_t room = wanted_ - paths_.size();
    if (!std::isfinite(score) || room == 0) return;
    if (detours_.size() == room) {
      if (score <= detours_.rbegin()->first) return;
      detours_.erase(std::prev(detours_.end()));
    }
    detours_.emplace(score, detour);
  }

  void Follow(double score, Detour at) {
    const bool is_new = at.position == lattice_.length;
    paths_.push_back({is_new ? std::vector<Step>(at.position) : paths_[at.parent].steps, score});
    std::vector<Step>& steps = paths_.back().steps;
    while (true) {
      for (size_t t = at.position; t < at.rejoins; ++t) {
        steps[t] = StepOf(at.next_class, t - at.position, at.rejoins - at.position);
      }
      if (at.position == 0) return;
      at = BestSegmentBefore(score, at.position, at.state);
    }
  }

  // Offers every other way to reach the state as a detour from the newest path.
  Detour BestSegmentBefore(double score, size_t end, size_t state) {
    const int32_t c = transitions_.ClassOf(state);
    const bool wants_more = paths_.size() < wanted_;
    double least_loss = kInfinity;
    Detour best{};
    const auto consider = [&](double reached, size_t begin, size_t source) {
      double loss = ended_[end][state] - reached;
      Detour other{begin, source, paths_.size() - 1, end, c};
      if (loss < least_loss) std::swap(loss, least_loss), std::swap(other, best);
      if (wants_more) Offer(score - loss, other);
    };
    for (size_t size = 1; size <= lattice_.Longest(end); ++size) {
      const size_t begin = end - size;
      const double own = lattice_.scores[lattice_.Span(end, size)][state];
      if (begin == 0) {
        consider(entered_[0][state] + own, 0, transitions_.start());
        continue;
      }
      for (const int32_t source : transitions_.Sources(state)) {
        consider(ended_[begin][source] + transitions_.LogWeight(source, c) + own, begin, source);
      }
    }
    return best;
  }

  const Transitions& transitions_;
  const Lattice& lattice_;
  const size_t wanted_;
  Rows ended_, entered_;  // As in ForwardBackward, but for the best path, and as logs.
  std::multimap<double, Detour, std::greater<>> detours_;  // No more than could still be used.
  std::vector<Path> paths_;
};

}  // namespace

std::vector<Path> BestPaths(const Transitions& transitions, const Lattice& lattice, size_t n) {
  if (lattice.length == 0) return {{{}, 0}};
  return Search(transitions, lattice, n).Run();
}

double PathScore(const Transitions& transitions, const Lattice& lattice, const Step* steps) {
  double score = 0;
  size_t state = transitions.start();
  ForEachSegment(steps, lattice.length, [&](size_t end, size_t size, int c) {
    score += transitions.LogWeight(state, c);
    state = transitions.Next(state, c);
    score += size <= lattice.max_length ? lattice.scores[lattice.Span(end, size)][state] : kLogZero;
  });
  return lattice.length ? score + transitions.LogStop(state) : 0;
}

}  // namespace stringbp::tagging
