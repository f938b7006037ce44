// An edit model's p(output | input) for any pair of columns, as belief propagation asks for it.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "automata/machine.h"
#include "automata/support.h"
#include "edit/model.h"
#include "edit/transducer/edit_backoff.h"

namespace stringbp::edit {

// What has been worked out for one input of one edge. Sweeps, an edge's two directions and a hole's
// ever larger graphs ask the same things again.
struct Memo {
  struct Search {
    size_t count;
    double beam;
    StringList outputs;
  };

  std::once_flag has_analogies, has_prediction;
  Form input;
  Analogy::Outcomes analogies;
  Prediction prediction;

  std::mutex mutex;              // Guards the rest.
  std::optional<Search> search;  // The last one without a constraint.
  StringList scored;             // Outputs with their log probabilities.
};

// What else is known of an item. It keeps a memo for each source column, target column and input.
struct RowContext : Row {
  RowContext(std::shared_ptr<const Model> model, const LabelledRow& row)
      : Row(model->corpus().Encode(row)), model(std::move(model)) {}

  const std::shared_ptr<const Model> model;
  std::mutex mutex;
  std::map<std::tuple<int, int, String>, std::shared_ptr<Memo>> memos;
};

struct EdgeQuery {
  int source, target;
  const StringList& inputs;
  RowContext* row;  // Or null.
};

// The model's distribution, with a little of its mass moved to the edit-distance backoff. Strings
// are in labels. Safe to share between threads.
class EditChannel {
 public:
  explicit EditChannel(std::shared_ptr<const Model> model);

  // For each input, about the `count` likeliest outputs down to `beam` times the best, among those
  // `allowed` unless that is null. Fewer are sought for an input with a small share of the weight.
  std::vector<StringList> BestOutputs(const EdgeQuery& query, size_t count, double beam,
                                      const Support* allowed) const;

  // A row for each input, and a column for each output.
  std::vector<double> LogProbabilities(const EdgeQuery& query, const StringList& outputs) const;

  // The same two for analogy alone, which gives most outputs no probability.
  std::vector<StringList> AnalogousOutputs(const EdgeQuery& query) const;
  std::vector<double> LogAnalogyProbabilities(const EdgeQuery& query,
                                              const StringList& outputs) const;

  // The exact message to the output.
  Machine Send(const EdgeQuery& query) const;

 private:
  void Check(const EdgeQuery& query) const;
  // The input's memo, with its analogies; and with its prediction too.
  std::shared_ptr<Memo> FindAnalogies(const EdgeQuery& query, const String& input) const;
  std::shared_ptr<Memo> Predict(const EdgeQuery& query, const String& input) const;
  const EditBackoff& Backoff(int target) const;

  std::shared_ptr<const Model> model_;
  mutable std::vector<EditBackoff> backoffs_;  // By target, each made on first use.
  mutable std::vector<std::once_flag> has_backoff_;
};

}  // namespace stringbp::edit
