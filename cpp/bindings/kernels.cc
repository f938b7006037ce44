// The propose and score kernels, a batch at a time.
#include <tuple>
#include <variant>

#include "base/parallel.h"
#include "bindings/bindings.h"
#include "kernels/messages.h"

namespace stringbp {
namespace {

// A message that has not been computed: a channel, what goes into it, and the tolerance.
using Fed = std::tuple<const Channel*, const StringList*, double>;
// A channel whose outputs are summed out, as when the constant 1 comes in from that side.
using Summed = const Channel*;

using ProposeJob = std::variant<Fed, const IndexedAcceptor*>;
// The message, the candidates, and what the same message has proposed, if anything.
using ScoreJob = std::tuple<std::variant<Fed, const IndexedAcceptor*, Summed>, const StringList*,
                            const StringList*>;

std::vector<std::optional<StringList>> ProposeAll(const std::vector<ProposeJob>& jobs, size_t k,
                                                  int threads) {
  std::vector<std::optional<StringList>> proposals(jobs.size());
  ParallelFor(jobs.size(), threads, [&](size_t i) {
    if (const Fed* fed = std::get_if<Fed>(&jobs[i])) {
      const auto [channel, inputs, tolerance] = *fed;
      proposals[i] = Propose(*channel, *inputs, k, tolerance);
    } else {
      proposals[i] = Propose(*std::get<const IndexedAcceptor*>(jobs[i]), k);
    }
  });
  return proposals;
}

std::vector<double> ScoreOne(const ScoreJob& job) {
  const auto& [message, candidates, known] = job;
  if (const Fed* fed = std::get_if<Fed>(&message)) {
    const auto [channel, inputs, tolerance] = *fed;
    return Score(*channel, *inputs, *candidates, known ? *known : StringList(), tolerance);
  }
  if (const Summed* channel = std::get_if<Summed>(&message)) {
    return LogTotalOfEach(**channel, *candidates);
  }
  return Score(*std::get<const IndexedAcceptor*>(message), *candidates);
}

py::list ScoreAll(const std::vector<ScoreJob>& jobs, int threads) {
  return ToArrays(MapWithoutGil(jobs.size(), threads, [&](size_t i) { return ScoreOne(jobs[i]); }));
}

}  // namespace

void BindKernels(py::module_& module) {
  py::class_<IndexedAcceptor>(module, "IndexedAcceptor").def(py::init([](const Machine& acceptor) {
    return WithoutGil([&] { return std::make_unique<IndexedAcceptor>(acceptor); });
  }));

  py::class_<Channel>(module, "Channel")
      .def(py::init([](SharedMachine transducer, bool backward) {
        return WithoutGil([&] { return std::make_unique<Channel>(transducer, Tape(backward)); });
      }))
      .def("log_total", py::overload_cast<const Channel&, const StringList&>(LogTotal),
           ReleaseGil());

  module.def("propose", ProposeAll, ReleaseGil());
  module.def("score", ScoreAll);
  module.def(
      "send",
      [](const Machine& transducer, bool backward, const Machine& inputs) {
        return Send(transducer, Tape(backward), inputs);
      },
      ReleaseGil());
}

}  // namespace stringbp
