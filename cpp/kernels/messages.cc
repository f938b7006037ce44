#include "kernels/messages.h"

#include "automata/build.h"
#include "base/parallel.h"
#include "kernels/fused_lattice.h"
#include "kernels/search.h"
#include "openfst/algorithms.h"
#include "sums/forward_backward.h"

namespace stringbp {
namespace {

// An acceptor's own best strings leave out only what is below the rounding of their sums.
constexpr double kAcceptorTolerance = 1e-15;
// Up to this many pairs of an input symbol and an output symbol, exactness costs about a
// millisecond.
constexpr double kSmallLattice = 30'000;

double Length(const StringList& list) {
  double length = 0;
  for (const String& string : list.strings) length += string.size() + 1;
  return length;
}

Machine Send(const Channel& channel, const StringList& inputs) {
  return Send(channel.transducer(), channel.input(), FromStrings(inputs));
}

std::optional<StringList> Propose(const IndexedAcceptor& message, size_t k, double tolerance) {
  if (message.LogTotal() == kInfinity) return std::nullopt;
  AcceptorLattice lattice(message, /*with_bounds=*/true);
  return BestStrings(lattice, k, tolerance);
}

std::vector<double> Score(const IndexedAcceptor& message, const StringList& candidates,
                          double tolerance) {
  AcceptorLattice lattice(message, /*with_bounds=*/tolerance > 0);
  return ScoreStrings(lattice, candidates.strings, tolerance);
}

}  // namespace

std::optional<StringList> Propose(const IndexedAcceptor& message, size_t k) {
  return Propose(message, k, kAcceptorTolerance);
}

std::optional<StringList> Propose(const Channel& channel, const StringList& inputs, size_t k,
                                  double tolerance) {
  const double length = Length(inputs);
  if (length * length * k <= kSmallLattice * inputs.size()) tolerance = 0;
  try {
    FusedLattice lattice(channel, inputs);
    if (lattice.has_infinite_mass()) return std::nullopt;
    return BestStrings(lattice, k, tolerance);
  } catch (const NotFusable&) {
    return Propose(IndexedAcceptor(Send(channel, inputs)), k, tolerance);
  }
}

std::vector<double> Score(const IndexedAcceptor& message, const StringList& candidates) {
  return Score(message, candidates, 0);
}

std::vector<double> Score(const Channel& channel, const StringList& inputs,
                          const StringList& candidates, double tolerance) {
  if (Length(inputs) * Length(candidates) <= kSmallLattice) tolerance = 0;
  try {
    FusedLattice lattice(channel, inputs);
    return ScoreStrings(lattice, candidates.strings, tolerance);
  } catch (const NotFusable&) {
    return Score(IndexedAcceptor(Send(channel, inputs)), candidates, tolerance);
  }
}

double LogTotal(const Channel& channel, const StringList& inputs) {
  try {
    return FusedLattice(channel, inputs).LogTotal();
  } catch (const NotFusable&) {
    return LogTotal(Send(channel, inputs));
  }
}

std::vector<double> LogTotalOfEach(const Channel& channel, const StringList& inputs) {
  std::vector<double> log_totals;
  for (const String& input : inputs.strings) {
    CheckInterrupt();
    log_totals.push_back(LogTotal(channel, {{input}, {0.0}}));
  }
  return log_totals;
}

Machine Send(const Machine& transducer, Side input, const Machine& inputs) {
  return Project(input == &Arc::input ? Compose(inputs, transducer) : Compose(transducer, inputs),
                 Opposite(input));
}

}  // namespace stringbp
