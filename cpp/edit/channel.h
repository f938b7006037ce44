// An edit model's conditional for one pair of columns, as belief propagation asks for it.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "automata/machine.h"
#include "edit/model.h"
#include "edit/transducer/edit_backoff.h"

namespace stringbp::edit {

// Strings are in labels. Safe to share between threads.
class EditChannel {
 public:
  // For any item: a distribution over outputs, with a little of its mass on random edits.
  EditChannel(std::shared_ptr<const Model> model, int source, int target);

  // For one `row`, which is what else is known of the item: the potential p(output | input) +
  // floor. It remembers each input's prediction, and proposes nothing below `beam` times the best.
  EditChannel(std::shared_ptr<const Model> model, int source, int target,
              std::shared_ptr<const Row> row, double floor, double beam);

  // About the k likeliest outputs under a weighted list of inputs.
  StringList ProposeOutputs(const StringList& inputs, size_t k) const;
  // Likely inputs for a weighted list of outputs, from the model of the opposite direction.
  StringList ProposeInputs(const StringList& outputs, size_t k) const;

  // The log of the message to each candidate.
  std::vector<double> ScoreOutputs(const StringList& inputs, const StringList& candidates) const;
  std::vector<double> ScoreInputs(const StringList& outputs, const StringList& candidates) const;

  // The exact message to the output, without the floor.
  Machine Send(const StringList& inputs) const;

 private:
  std::shared_ptr<const Prediction> Predict(const String& input) const;
  std::vector<String> Encode(const StringList& strings) const;
  // `encoded` is the output in the model's vocabulary.
  double LogPotential(const Prediction& prediction, StringView input, StringView output,
                      StringView encoded) const;

  std::shared_ptr<const Model> model_;
  int source_, target_;
  std::shared_ptr<const Row> row_;
  double log_floor_, beam_;
  std::optional<EditBackoff> backoff_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<String, std::shared_ptr<const Prediction>> predictions_;
};

}  // namespace stringbp::edit
