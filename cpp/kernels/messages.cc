#include "kernels/messages.h"

#include <algorithm>

#include "automata/build.h"
#include "base/parallel.h"
#include "kernels/fused_lattice.h"
#include "kernels/listed_outputs.h"
#include "kernels/search.h"
#include "lists/lists.h"
#include "openfst/algorithms.h"
#include "sums/forward_backward.h"

namespace stringbp {
namespace {

// An acceptor's own best strings leave out only what is below the rounding of their sums.
constexpr double kAcceptorTolerance = 1e-15;
// Sizes of a search, as the pairs of an input symbol and an output symbol that it could visit.
constexpr double kExactUpTo = 3e3, kFullToleranceFrom = 3e5;

// Pruning saves little in a small search, so that is more exact.
double ScaledTolerance(double tolerance, double size) {
  return size <= kExactUpTo ? 0 : tolerance * std::min(1.0, std::pow(size / kFullToleranceFrom, 2));
}

double Length(const StringList& list) {
  double length = 0;
  for (const String& string : list.strings) length += string.size() + 1;
  return length;
}

std::optional<StringList> Propose(const IndexedAcceptor& message, size_t k, double tolerance) {
  if (message.LogTotal() == kInfinity) return std::nullopt;
  AcceptorLattice lattice(message, /*with_bounds=*/true);
  return BestStrings(lattice, k, tolerance);
}

}  // namespace

std::optional<StringList> Propose(const IndexedAcceptor& message, size_t k) {
  return Propose(message, k, kAcceptorTolerance);
}

std::optional<StringList> Propose(const Channel& channel, const StringList& inputs, size_t k,
                                  double tolerance) {
  if (const auto outputs = ListedOutputs::Of(channel, inputs)) return outputs->Best(k);
  const double length = Length(inputs);
  tolerance = ScaledTolerance(tolerance, length * length * k / std::max<size_t>(inputs.size(), 1));
  try {
    FusedLattice lattice(channel, inputs);
    if (lattice.has_infinite_mass()) return std::nullopt;
    return BestStrings(lattice, k, tolerance);
  } catch (const NotFusable&) {
    return Propose(IndexedAcceptor(Send(channel, inputs)), k, tolerance);
  }
}

std::vector<double> Score(const IndexedAcceptor& message, const StringList& candidates) {
  AcceptorLattice lattice(message, /*with_bounds=*/false);
  return ScoreStrings(lattice, candidates, {}, 0);
}

std::vector<double> Score(const Channel& channel, const StringList& inputs,
                          const StringList& candidates, const StringList& known, double tolerance) {
  if (candidates.size() <= known.size()) {  // As where no other factor has proposed any.
    const std::vector<double> scores = StringIndex(known).LogWeights(candidates);
    if (std::count(scores.begin(), scores.end(), kLogZero) == 0) return scores;
  }
  if (const auto outputs = ListedOutputs::Of(channel, inputs))
    return outputs->LogWeights(candidates);
  // The cutoff of a k-best search lies at about half its last weight; this matches its accuracy.
  tolerance = ScaledTolerance(tolerance / 2, Length(inputs) * Length(candidates));
  try {
    FusedLattice lattice(channel, inputs);
    return ScoreStrings(lattice, candidates, known, tolerance);
  } catch (const NotFusable&) {
    const IndexedAcceptor message(Send(channel, inputs));
    AcceptorLattice lattice(message, /*with_bounds=*/tolerance > 0);
    return ScoreStrings(lattice, candidates, known, tolerance);
  }
}

double LogTotal(const Channel& channel, const StringList& inputs) {
  try {
    return InputGraph(channel, inputs, Outputs::kSum).LogTotal();
  } catch (const NotFusable&) {
    return LogTotal(Send(channel, inputs));
  }
}

std::vector<double> LogTotalOfEach(const Channel& channel, const StringList& inputs) {
  constexpr size_t kBatch = 2048;  // Limits the memory.
  std::vector<double> log_totals;
  for (size_t first = 0; first < inputs.size(); first += kBatch) {
    StringList batch;
    for (size_t i = first; i < std::min(first + kBatch, inputs.size()); ++i)
      batch.Add(inputs.strings[i], 0);
    try {
      const std::vector<double> found = InputGraph::LogTotalOfEach(channel, batch);
      log_totals.insert(log_totals.end(), found.begin(), found.end());
    } catch (const NotFusable&) {
      for (const String& input : batch.strings) {
        CheckInterrupt();
        log_totals.push_back(LogTotal(channel, {{input}, {0.0}}));
      }
    }
  }
  return log_totals;
}

Machine Send(const Channel& channel, const StringList& inputs) {
  return Send(channel.transducer(), channel.input(), FromStrings(inputs));
}

Machine Send(const Machine& transducer, Side input, const Machine& inputs) {
  return Project(input == &Arc::input ? Compose(inputs, transducer) : Compose(transducer, inputs),
                 Opposite(input));
}

}  // namespace stringbp
