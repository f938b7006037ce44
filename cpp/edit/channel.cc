#include "edit/channel.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/errors.h"
#include "base/log_math.h"
#include "base/parallel.h"
#include "edit/transducer/constraints.h"
#include "edit/transducer/export.h"
#include "edit/transducer/outputs.h"
#include "lists/lists.h"

namespace stringbp::edit {
namespace {

constexpr size_t kRememberedOutputs = 64;  // They are searched one by one.

// The lattice's best outputs and those of analogy, by their weights in the mixture.
StringList Likely(const Prediction& prediction, const Vocabulary& vocabulary, size_t count,
                  double beam, const Support* allowed) {
  StringList likely =
      allowed ? BestAllowedOutputs(prediction.lattice, vocabulary, *allowed, count, beam)
              : BestOutputs(prediction.lattice, vocabulary, count, beam);
  for (double& log_weight : likely.log_weights) log_weight += std::log(prediction.LatticeMass());
  const auto& [outputs, probabilities, none] = prediction.analogies;
  for (size_t i = 0; i < outputs.size(); ++i) {
    String output = vocabulary.Decode(outputs[i]);
    if (allowed && !allowed->Contains(output)) continue;
    likely.Add(std::move(output), std::log((1 - prediction.lattice_share) * probabilities[i]));
  }
  return MergeDuplicates(likely);
}

}  // namespace

EditChannel::EditChannel(std::shared_ptr<const Model> model)
    : model_(std::move(model)),
      backoffs_(model_->corpus().columns()),
      has_backoff_(backoffs_.size()) {}

void EditChannel::Check(const EdgeQuery& query) const {
  if (std::min(query.source, query.target) < 0 ||
      std::max(query.source, query.target) >= model_->corpus().columns()) {
    throw InputError("a factor names an unknown column");
  }
  if (query.row && query.row->model != model_) throw InputError("another model encoded this row");
}

const EditBackoff& EditChannel::Backoff(int target) const {
  std::call_once(has_backoff_[target], [&] {
    backoffs_[target] =
        EditBackoff::Into(model_->corpus(), target, model_->basis().log_linear.copies());
  });
  return backoffs_[target];
}

std::shared_ptr<Memo> EditChannel::FindAnalogies(const EdgeQuery& query,
                                                 const String& input) const {
  CheckInterrupt();  // It may wait or throw, so no lock is held yet.
  std::shared_ptr<Memo> memo;
  if (RowContext* const row = query.row) {
    const std::lock_guard lock(row->mutex);
    std::shared_ptr<Memo>& kept = row->memos[{query.source, query.target, input}];
    memo = kept ? kept : kept = std::make_shared<Memo>();
  } else {
    memo = std::make_shared<Memo>();
  }
  std::call_once(memo->has_analogies, [&] {
    memo->input = model_->corpus().Encode(input);
    memo->analogies = model_->Analogies({memo->input, query.source, query.target, query.row});
  });
  return memo;
}

std::shared_ptr<Memo> EditChannel::Predict(const EdgeQuery& query, const String& input) const {
  const std::shared_ptr<Memo> memo = FindAnalogies(query, input);
  std::call_once(memo->has_prediction, [&] {
    memo->prediction =
        model_->Predict({memo->input, query.source, query.target, query.row}, memo->analogies);
  });
  return memo;
}

std::vector<StringList> EditChannel::AnalogousOutputs(const EdgeQuery& query) const {
  Check(query);
  std::vector<StringList> lists;
  for (const String& input : query.inputs.strings) {
    const auto memo = FindAnalogies(query, input);
    const auto& [outputs, probabilities, none] = memo->analogies;
    StringList& list = lists.emplace_back();
    for (size_t i = 0; i < outputs.size(); ++i) {
      list.Add(model_->corpus().vocabulary().Decode(outputs[i]), std::log(probabilities[i]));
    }
  }
  return lists;
}

std::vector<double> EditChannel::LogAnalogyProbabilities(const EdgeQuery& query,
                                                         const StringList& outputs) const {
  std::vector<double> matrix;
  for (const auto& [known, log_weights, proven_best] : AnalogousOutputs(query)) {
    for (const String& output : outputs.strings) {
      const auto found = std::find(known.begin(), known.end(), output);
      matrix.push_back(found == known.end() ? kLogZero : log_weights[found - known.begin()]);
    }
  }
  return matrix;
}

std::vector<StringList> EditChannel::BestOutputs(const EdgeQuery& query, size_t count, double beam,
                                                 const Support* allowed) const {
  Check(query);
  const auto& [inputs, log_weights, proven_best] = query.inputs;
  const double log_total =
      std::accumulate(log_weights.begin(), log_weights.end(), kLogZero, LogAdd);
  std::vector<StringList> lists(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const double share = std::exp(log_weights[i] - log_total);
    if (!(share > 0)) continue;
    const size_t wanted = std::min<size_t>(count, std::ceil(8 * count * share) + 4);
    const double own_beam = std::min(beam / share, 0.5);
    const auto memo = Predict(query, inputs[i]);
    std::unique_lock lock(memo->mutex);
    if (const auto& last = memo->search;
        !allowed && last && last->count == wanted && last->beam == own_beam) {
      lists[i] = last->outputs;
      continue;
    }
    lock.unlock();
    lists[i] = Likely(memo->prediction, model_->corpus().vocabulary(), wanted, own_beam, allowed);
    lock.lock();
    if (!allowed) memo->search = {wanted, own_beam, lists[i]};
  }
  return lists;
}

std::vector<double> EditChannel::LogProbabilities(const EdgeQuery& query,
                                                  const StringList& outputs) const {
  Check(query);
  const Vocabulary& vocabulary = model_->corpus().vocabulary();
  const EditBackoff& backoff = Backoff(query.target);
  std::vector<double> matrix;
  matrix.reserve(query.inputs.size() * outputs.size());
  for (const String& input : query.inputs.strings) {
    const auto entry = Predict(query, input);
    StringList fresh;
    std::vector<size_t> places;
    std::unique_lock lock(entry->mutex);
    const auto& [known, known_scores, proven_best] = entry->scored;
    const auto recent = known.end() - std::min(known.size(), kRememberedOutputs);
    for (const String& output : outputs.strings) {
      const auto found = std::find(recent, known.end(), output);
      if (found == known.end()) fresh.Add(output, 0), places.push_back(matrix.size());
      matrix.push_back(found == known.end() ? 0 : known_scores[found - known.begin()]);
    }
    if (places.empty()) continue;
    lock.unlock();
    const Prediction& prediction = entry->prediction;
    const std::vector<double> by_lattice = ScoreOutputs(prediction.lattice, vocabulary, fresh);
    lock.lock();
    for (size_t j = 0; j < fresh.size(); ++j) {
      String& output = fresh.strings[j];
      const double learned = prediction.LogProbability(vocabulary.Encode(output), by_lattice[j]);
      const double score = matrix[places[j]] = backoff.Mix(learned, input, output);
      entry->scored.Add(std::move(output), score);
    }
  }
  return matrix;
}

Machine EditChannel::Send(const EdgeQuery& query) const {
  Check(query);
  Machine machine;
  for (size_t i = 0; i < query.inputs.size(); ++i) {
    const String& input = query.inputs.strings[i];
    const double log_weight = query.inputs.log_weights[i];
    AddOutputs(Predict(query, input)->prediction, log_weight + EditBackoff::kLogRest,
               model_->corpus().vocabulary(), machine);
    Backoff(query.target).AddOutputs(input, log_weight + EditBackoff::kLogShare, machine);
  }
  return machine;
}

}  // namespace stringbp::edit
