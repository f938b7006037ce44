#include "edit/transducer/export.h"

#include <cmath>
#include <map>
#include <utility>

#include "base/errors.h"
#include "base/parallel.h"
#include "edit/transducer/outputs.h"

namespace stringbp::edit {
namespace {

constexpr size_t kMaxArcs = 20'000'000;

// Adds a path that writes `output`. It reads `input` once, or in an acceptor what it writes.
void AddPath(Machine& machine, State from, State to, std::optional<Symbol> input, StringView output,
             double log_weight) {
  const size_t length = std::max<size_t>(output.size(), 1);
  for (size_t i = 0; i < length; ++i) {
    const State next = i + 1 == length ? to : machine.AddState();
    const Symbol written = output.empty() ? kEpsilon : output[i];
    const Symbol read = !input ? written : i == 0 ? *input : kEpsilon;
    machine.arcs.push_back(
        {std::exchange(from, next), next, read, written, i == 0 ? log_weight : 0});
  }
}

}  // namespace

void AddOutputs(const Prediction& prediction, double log_weight, const Vocabulary& vocabulary,
                Machine& acceptor) {
  const EditLattice& lattice = prediction.lattice;
  const State first = acceptor.num_states();
  for (int state = 0; state < lattice.states(); ++state) {
    acceptor.AddState(state >= lattice.first_state[lattice.layers()] ? 0 : kLogZero);
  }
  const auto add = [&](State from, State to, StringView output, double weight) {
    AddPath(acceptor, from, to, std::nullopt, vocabulary.Decode(output), weight);
  };
  add(acceptor.start, first, {}, log_weight + std::log(prediction.LatticeMass()));
  for (size_t state = 0; state + 1 < lattice.first_arc.size(); ++state) {
    for (int i = lattice.first_arc[state]; i < lattice.first_arc[state + 1]; ++i) {
      const auto& [to, label, weight] = lattice.arcs[i];
      if (weight > 0) add(first + state, first + to, lattice.outputs[label], std::log(weight));
    }
  }
  const auto& [outputs, probabilities, none] = prediction.analogies;
  for (size_t i = 0; i < outputs.size(); ++i) {
    add(acceptor.start, first + lattice.states() - 1, outputs[i],
        log_weight + std::log((1 - prediction.lattice_share) * probabilities[i]));
  }
}

Machine ToTransducer(const Model& model, int source, int target) {
  const Basis& basis = model.basis();
  const Vocabulary& vocabulary = basis.corpus.vocabulary();
  const auto window = basis.features.LocalWindow();
  if (!window) throw InputError("only templates that look at nearby symbols make a transducer");
  const String alphabet = basis.corpus.Symbols(source) + kEnd;

  // A position is rewritten once the symbols to its right have been read.
  using Key = std::pair<String, History>;
  const Key start{String(window->left + window->right - 1, kOutside) + kStart, {}};
  Machine machine;
  const State final = machine.AddState(0);
  std::map<Key, State> states{{start, machine.start}};
  std::vector<Key> pending{start};
  const auto state_of = [&](const Key& key) {
    const auto [found, is_new] = states.try_emplace(key, machine.num_states());
    if (is_new) machine.AddState(), pending.push_back(key);
    return found->second;
  };
  while (!pending.empty()) {
    CheckInterrupt();
    if (machine.arcs.size() > kMaxArcs) {
      throw BudgetError("the transducer would have over 20 million arcs: use narrower templates");
    }
    const auto [seen, history] = pending.back();
    pending.pop_back();
    const State from = states.at({seen, history});
    const bool ended = seen.back() == kEnd || seen.back() == kOutside;
    for (const Symbol next : ended ? String(1, kOutside) : alphabet) {
      const String around = seen + next;
      const Symbol input = next < kFirstSymbol ? kEpsilon : vocabulary.Decode({&next, 1})[0];
      const Symbol here = around[window->left];
      if (here == kOutside) {
        AddPath(machine, from, state_of({around.substr(1), history}), input, {}, 0);
        continue;
      }
      FeatureSet::Extractor extractor(basis.features, around, source, target);
      const auto [options, scores] =
          basis.log_linear.ChoicesIn(history, extractor, window->left, model.weights());
      for (size_t i = 0; i < options.size(); ++i) {
        const String output = basis.log_linear.Written(around, window->left, options[i]);
        const History after = basis.log_linear.Advance(history, options[i], output);
        const State to = here == kEnd ? final : state_of({around.substr(1), after});
        AddPath(machine, from, to, input, vocabulary.Decode(output), scores[i]);
      }
    }
  }
  return machine;
}

double UnnormalizedLogWeight(const Model& model, const Task& task, StringView output) {
  const auto scored = model.basis().log_linear.Score(task, model.weights(), model.fold(), {});
  const Vocabulary& vocabulary = model.corpus().vocabulary();
  return scored.log_shift + ScoreOutput(scored.lattice, vocabulary, vocabulary.Decode(output));
}

}  // namespace stringbp::edit
