// The factors of system combination, a batch at a time.
#include "base/errors.h"
#include "base/parallel.h"
#include "bindings/bindings.h"
#include "combination/splices.h"
#include "lists/lists.h"

namespace stringbp::combination {
namespace {

// (costs, hidden strings, outputs)
using PairsJob = std::tuple<const Costs*, SharedList, SharedList>;

// The log weight of each pair, an output at a time.
std::vector<double> WeighPairs(const Costs* costs, const SharedList& hidden,
                               const SharedList& outputs) {
  std::vector<double> log_weights;
  for (const String& output : outputs->strings) {
    CheckInterrupt();
    Agreement agreement(*costs, {output}, {1});
    for (const String& string : hidden->strings) {
      log_weights.push_back(agreement.LogWeightIfReplaced(0, 0, string));
    }
  }
  return log_weights;
}

py::list WeighAll(const std::vector<PairsJob>& jobs, int threads) {
  return ToArrays(MapWithoutGil(jobs.size(), threads,
                                [&](size_t i) { return std::apply(WeighPairs, jobs[i]); }));
}

// (costs, [(an output's message, its weight)])
using SpliceJob = std::pair<const Costs*, std::vector<std::pair<SharedList, double>>>;

std::vector<StringList> SpliceAll(const std::vector<SpliceJob>& jobs, size_t k, int threads) {
  std::vector<StringList> proposals(jobs.size());
  ParallelFor(jobs.size(), threads, [&](size_t i) {
    std::vector<String> outputs;
    std::vector<double> weights;
    for (const auto& [message, weight] : jobs[i].second) {
      for (const String& output : Best(*message, 1).strings) {
        outputs.push_back(output);
        weights.push_back(weight);
      }
    }
    proposals[i] = BestSplices(*jobs[i].first, outputs, weights, k);
  });
  return proposals;
}

}  // namespace
}  // namespace stringbp::combination

void stringbp::BindCombination(py::module_& module) {
  using combination::Costs;
  py::class_<Costs>(module, "NgramCosts")
      .def(py::init([](std::vector<double> order_weights, double surplus) {
        if (order_weights.empty()) throw InputError("there must be a weight for some n-gram order");
        return Costs{std::move(order_weights), surplus};
      }));
  module.def("ngram_log_weights", combination::WeighAll);
  module.def("best_splices", combination::SpliceAll, ReleaseGil());
}
