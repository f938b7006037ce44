#include "patterns/mira.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/parallel.h"
#include "base/random.h"

namespace stringbp::patterns {

std::vector<double> TrainByMira(const std::vector<std::vector<Candidate>>& lists,
                                std::vector<double> weights, int epochs, double max_step,
                                uint64_t seed) {
  Random random(seed);
  std::vector<size_t> order(lists.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<double> lateness(weights.size());  // Each change, times the visits before it.
  double visits = 0;
  for (int epoch = 0; epoch < epochs; ++epoch) {
    random.Shuffle(order);
    for (const size_t index : order) {
      CheckInterrupt();
      const std::vector<Candidate>& list = lists[index];
      std::vector<double> scores;
      size_t hope = 0, fear = 0;
      for (size_t i = 0; i < list.size(); ++i) {
        double& score = scores.emplace_back(list[i].log_score);
        for (const Match& match : list[i].features) score += match.count * weights[match.pattern];
        if (score + list[i].gain > scores[hope] + list[hope].gain) hope = i;
        if (score - list[i].gain > scores[fear] - list[fear].gain) fear = i;
      }

      std::map<int32_t, double> direction;
      for (const Match& match : list[hope].features) direction[match.pattern] += match.count;
      for (const Match& match : list[fear].features) direction[match.pattern] -= match.count;
      double squared_norm = 0;
      for (const auto& [pattern, count] : direction) squared_norm += count * count;
      const double loss = list[hope].gain - list[fear].gain - (scores[hope] - scores[fear]);
      if (loss > 0 && squared_norm > 0) {
        const double step = std::min(max_step, loss / squared_norm);
        for (const auto& [pattern, count] : direction) {
          weights[pattern] += step * count;
          lateness[pattern] += visits * step * count;
        }
      }
      ++visits;
    }
  }
  for (size_t i = 0; visits > 0 && i < weights.size(); ++i) weights[i] -= lateness[i] / visits;
  return weights;
}

}  // namespace stringbp::patterns
