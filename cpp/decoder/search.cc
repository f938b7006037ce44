#include "decoder/search.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/log_math.h"
#include "base/parallel.h"

namespace stringbp::decoder {
namespace {

// A free path may take this many actions for each input symbol, and so many more.
constexpr size_t kStepsPerSymbol = 4, kSpareSteps = 60;

struct Hypothesis {
  int problem, parent;  // The parent is a row of the previous step.
  double probability;
  Cursor cursor;
  int text;                   // Its last symbol in the list of Links, or -1.
  int first_path, last_path;  // The given paths that start with its actions.
};

struct Link {
  int before;
  Symbol symbol;
};

class Searcher {
 public:
  Searcher(const Actions& actions, const std::vector<Problem>& problems, const Beam& beam)
      : actions_(actions),
        problems_(problems),
        beam_(beam),
        results_(problems.size()),
        best_finished_(problems.size()) {
    for (size_t i = 0; i < problems.size(); ++i) {
      live_.push_back({int(i), 0, 1, {}, -1, 0, int(problems[i].paths.size())});
    }
  }

  const std::vector<Hypothesis>& live() const { return live_; }
  std::vector<StringList> results() && { return std::move(results_); }

  // Extends the live hypotheses, given a row of logits for each.
  void Advance(MatrixView logits) {
    next_.clear();
    for (size_t first = 0, last = 0; first < live_.size(); first = last) {
      while (last < live_.size() && live_[last].problem == live_[first].problem) ++last;
      Expand(first, last, logits);
    }
    live_.swap(next_);
    ++step_;
  }

 private:
  struct Move {
    double probability;
    int row, action;
  };

  void Expand(int first, int last, MatrixView logits) {
    const Problem& problem = problems_[live_[first].problem];
    const bool may_go_on = step_ < kStepsPerSymbol * problem.input.size() + kSpareSteps;
    double best = best_finished_[live_[first].problem];
    moves_.clear();
    for (int row = first; row < last; ++row) {
      const Choice options = actions_.Options(live_[row].cursor, problem.input);
      float* probabilities = logits[row];
      Kernels().softmax(probabilities + options.begin, options.end - options.begin);
      float most = 0;
#pragma omp simd reduction(max : most)
      for (int action = options.begin; action < options.end; ++action)
        most = std::max(most, probabilities[action]);
      best = std::max(best, live_[row].probability * most);
    }
    for (int row = first; may_go_on && row < last; ++row) {
      const float least = beam_.ratio * best / live_[row].probability;
      if (least >= 1) continue;
      const Choice options = actions_.Options(live_[row].cursor, problem.input);
      const float* probabilities = logits[row];
      for (int action = options.begin; action < options.end; ++action) {
        if (probabilities[action] > least)
          moves_.push_back({live_[row].probability * probabilities[action], row, action});
      }
    }
    const auto kept = moves_.begin() + std::min(moves_.size(), beam_.width);
    std::partial_sort(moves_.begin(), kept, moves_.end(), [](const Move& a, const Move& b) {
      return std::tie(b.probability, a.row, a.action) < std::tie(a.probability, b.row, b.action);
    });
    moves_.erase(kept, moves_.end());

    for (int row = first; row < last; ++row) {
      const Hypothesis& from = live_[row];
      for (int begin = from.first_path, end = begin; begin < from.last_path; begin = end) {
        const int action = problem.paths[begin][step_];
        while (end < from.last_path && problem.paths[end][step_] == action) ++end;
        const Move move{from.probability * logits[row][action], row, action};
        const auto same = std::find_if(moves_.begin(), moves_.end(), [&](const Move& other) {
          return other.row == row && other.action == action;
        });
        if (same != moves_.end() || move.probability > beam_.floor) Take(move, begin, end);
        if (same != moves_.end()) moves_.erase(same);
      }
    }
    for (const Move& move : moves_) Take(move, 0, 0);
  }

  void Take(const Move& move, int first_path, int last_path) {
    const Hypothesis& from = live_[move.row];
    if (move.action == Actions::kStop) return Finish(from, move.probability);
    Hypothesis to{from.problem, move.row,   move.probability, from.cursor,
                  from.text,    first_path, last_path};
    if (actions_.Apply(move.action, problems_[to.problem].input, to.cursor)) {
      links_.push_back({to.text, to.cursor.written});
      to.text = links_.size() - 1;
    }
    if (to.cursor.pointer >= 0) next_.push_back(to);
  }

  void Finish(const Hypothesis& hypothesis, double probability) {
    String output;
    for (int i = hypothesis.text; i >= 0; i = links_[i].before) output += links_[i].symbol;
    std::reverse(output.begin(), output.end());
    StringList& found = results_[hypothesis.problem];
    const size_t place =
        std::find(found.strings.begin(), found.strings.end(), output) - found.strings.begin();
    if (place == found.size()) found.Add(std::move(output), kLogZero);
    found.log_weights[place] = LogAdd(found.log_weights[place], std::log(probability));
    best_finished_[hypothesis.problem] = std::max(best_finished_[hypothesis.problem], probability);
  }

  const Actions& actions_;
  const std::vector<Problem>& problems_;
  const Beam& beam_;
  size_t step_ = 0;
  std::vector<StringList> results_;
  std::vector<double> best_finished_;
  std::vector<Hypothesis> live_, next_;
  std::vector<Move> moves_;
  std::vector<Link> links_;
};

}  // namespace

std::vector<StringList> Search(const Network& network, const Actions& actions,
                               const std::vector<Problem>& problems, const Beam& beam,
                               SearchMemory& memory) {
  const Shape& shape = network.shape();
  auto& [lasting, tape] = memory;
  Inputs inputs;
  for (auto problem = problems.begin(); problem != problems.end(); ++problem) {
    const auto twin = std::find_if(problems.begin(), problem, [&](const Problem& other) {
      return other.input == problem->input && other.tags->source == problem->tags->source;
    });
    if (twin == problem) {
      inputs.Add(problem->input, *problem->tags, shape.tags);
    } else {
      inputs.AddAgain(twin - problems.begin(), *problem->tags, shape.tags);
    }
  }
  lasting.Clear();
  const Network::Projected projected = network.Project(
      lasting, network.Encode(lasting, inputs, {inputs.starts, false}, {inputs.starts, true}));
  Searcher searcher(actions, problems, beam);
  std::vector<float> states(problems.size() * shape.state);
  while (!searcher.live().empty()) {
    CheckInterrupt();
    Steps steps;
    for (const Hypothesis& each : searcher.live()) steps.Add(inputs, each.problem, each.cursor);
    tape.Clear();
    const auto decoded = network.Step(tape, inputs, projected, steps, states.data());
    searcher.Advance(decoded.logits.value);
    states.clear();
    for (const Hypothesis& each : searcher.live()) {
      const float* state = decoded.states.value[each.parent];
      states.insert(states.end(), state, state + shape.state);
    }
  }
  return std::move(searcher).results();
}

}  // namespace stringbp::decoder
