#include "edit/channel.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/errors.h"
#include "base/log_math.h"
#include "base/parallel.h"
#include "edit/transducer/export.h"

namespace stringbp::edit {

EditChannel::EditChannel(std::shared_ptr<const Model> model, int source, int target)
    : EditChannel(std::move(model), source, target, nullptr, 0, 0) {
  backoff_ = EditBackoff::Into(model_->corpus(), target, model_->basis().log_linear.copies());
}

EditChannel::EditChannel(std::shared_ptr<const Model> model, int source, int target,
                         std::shared_ptr<const Row> row, double floor, double beam)
    : model_(std::move(model)),
      source_(source),
      target_(target),
      row_(std::move(row)),
      log_floor_(std::log(floor)),
      beam_(beam) {
  if (std::min(source, target) < 0 || std::max(source, target) >= model_->corpus().columns()) {
    throw InputError("a factor names an unknown column");
  }
}

std::shared_ptr<const Prediction> EditChannel::Predict(const String& input) const {
  const auto predict = [&] {
    CheckInterrupt();
    Setting setting{row_.get(), {}};
    if (row_)
      setting.witnesses = model_->reliability().BestSources(*row_, target_, Setting::kWitnesses);
    const Form form = model_->corpus().Encode(input);
    return std::make_shared<const Prediction>(
        model_->Predict({form, source_, target_, row_.get()}, setting));
  };
  if (!row_) return predict();
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = predictions_.find(input); found != predictions_.end())
      return found->second;
  }
  const auto prediction = predict();  // Unlocked, since the check for interrupts may wait.
  const std::lock_guard lock(mutex_);
  return predictions_[input] = prediction;
}

std::vector<String> EditChannel::Encode(const StringList& strings) const {
  std::vector<String> encoded;
  encoded.reserve(strings.size());
  for (const String& string : strings.strings) {
    encoded.push_back(model_->corpus().vocabulary().Encode(string));
  }
  return encoded;
}

double EditChannel::LogPotential(const Prediction& prediction, StringView input, StringView output,
                                 StringView encoded) const {
  const double learned = prediction.LogProbability(encoded);
  if (!backoff_) return LogAdd(learned, log_floor_);
  return backoff_->Mix(learned, input, output);
}

StringList EditChannel::ProposeOutputs(const StringList& inputs, size_t k) const {
  StringList pooled;
  std::unordered_map<String, size_t> places;
  // An input's outputs are each as light as it is, so a light input needs fewer of them.
  const double log_total =
      std::accumulate(inputs.log_weights.begin(), inputs.log_weights.end(), kLogZero, LogAdd);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const double share = std::exp(inputs.log_weights[i] - log_total);
    if (!(share > 0)) continue;
    const size_t wanted = std::min<size_t>(k, std::ceil(8 * k * share) + 4);
    StringList likely = Predict(inputs.strings[i])->Likely(wanted, std::min(beam_ / share, 0.5));
    for (size_t j = 0; j < likely.size(); ++j) {
      const auto [place, is_new] = places.try_emplace(likely.strings[j], pooled.size());
      if (is_new) pooled.Add(std::move(likely.strings[j]), kLogZero);
      double& sum = pooled.log_weights[place->second];
      sum = LogAdd(sum, inputs.log_weights[i] + likely.log_weights[j]);
    }
  }

  std::vector<size_t> order(pooled.size());
  std::iota(order.begin(), order.end(), 0);
  const auto& weights = pooled.log_weights;
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return weights[a] > weights[b]; });
  StringList best;
  best.proven_best = false;
  for (const size_t i : order) {
    if (best.size() == k || weights[i] < weights[order[0]] + std::log(beam_)) break;
    best.Add(model_->corpus().vocabulary().Decode(pooled.strings[i]), weights[i]);
  }
  return best;
}

StringList EditChannel::ProposeInputs(const StringList& outputs, size_t k) const {
  return EditChannel(model_, target_, source_, row_, 0, beam_).ProposeOutputs(outputs, k);
}

std::vector<double> EditChannel::ScoreOutputs(const StringList& inputs,
                                              const StringList& candidates) const {
  const std::vector<String> outputs = Encode(candidates);
  std::vector<double> scores(outputs.size(), kLogZero);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto prediction = Predict(inputs.strings[i]);
    for (size_t j = 0; j < outputs.size(); ++j) {
      scores[j] = LogAdd(scores[j],
                         inputs.log_weights[i] + LogPotential(*prediction, inputs.strings[i],
                                                              candidates.strings[j], outputs[j]));
    }
  }
  return scores;
}

std::vector<double> EditChannel::ScoreInputs(const StringList& outputs,
                                             const StringList& candidates) const {
  const std::vector<String> encoded = Encode(outputs);
  std::vector<double> scores(candidates.size(), kLogZero);
  for (size_t i = 0; i < candidates.size(); ++i) {
    const auto prediction = Predict(candidates.strings[i]);
    for (size_t j = 0; j < encoded.size(); ++j) {
      scores[i] = LogAdd(scores[i],
                         outputs.log_weights[j] + LogPotential(*prediction, candidates.strings[i],
                                                               outputs.strings[j], encoded[j]));
    }
  }
  return scores;
}

Machine EditChannel::Send(const StringList& inputs) const {
  Machine machine;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const double log_weight = inputs.log_weights[i];
    AddOutputs(*Predict(inputs.strings[i]), log_weight + (backoff_ ? EditBackoff::kLogRest : 0),
               model_->corpus().vocabulary(), machine);
    if (backoff_)
      backoff_->AddOutputs(inputs.strings[i], log_weight + EditBackoff::kLogShare, machine);
  }
  return machine;
}

}  // namespace stringbp::edit
