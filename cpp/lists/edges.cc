#include "lists/edges.h"

#include <algorithm>
#include <cmath>

#include "base/log_math.h"
#include "lists/lists.h"

namespace stringbp {
namespace {

StringList BestWithinBeam(const StringList& list, size_t k, double beam) {
  StringList best = Best(list, k);
  while (best.size() > 1 && best.log_weights.back() < best.log_weights[0] + std::log(beam)) {
    best.strings.pop_back();
    best.log_weights.pop_back();
  }
  best.proven_best = false;
  return best;
}

}  // namespace

StringList PoolOutputs(const StringList& inputs, const std::vector<const StringList*>& outputs,
                       size_t k, double beam) {
  StringList all;
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (size_t j = 0; outputs.at(i) && j < outputs[i]->size(); ++j) {
      all.Add(outputs[i]->strings[j], inputs.log_weights[i] + outputs[i]->log_weights[j]);
    }
  }
  return BestWithinBeam(inputs.size() > 1 ? MergeDuplicates(all) : all, k, beam);
}

StringList UniteOutputs(const std::vector<OutputsWithBeam>& outputs, size_t k) {
  StringList united;
  const std::vector<String>& known = united.strings;
  for (const auto& [list, beam] : outputs) {
    if (!list) continue;
    for (String& string : BestWithinBeam(*list, k, beam).strings) {
      if (std::find(known.begin(), known.end(), string) == known.end())
        united.Add(std::move(string), 0);
    }
  }
  return united;
}

std::vector<double> SumMessage(const double* log_probabilities, const StringList& incoming,
                               size_t count, bool to_output, double floor) {
  const double log_floor = std::log(floor);
  std::vector<double> message(count, kLogZero);
  for (size_t i = 0; i < incoming.size(); ++i) {
    for (size_t j = 0; j < count; ++j) {
      const double learned = log_probabilities[to_output ? i * count + j : j * incoming.size() + i];
      message[j] = LogAdd(message[j], incoming.log_weights[i] + LogAdd(learned, log_floor));
    }
  }
  return message;
}

}  // namespace stringbp
