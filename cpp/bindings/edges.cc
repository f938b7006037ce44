// The messages of trained edges, a batch at a time.
#include "lists/edges.h"

#include <tuple>

#include "base/errors.h"
#include "bindings/bindings.h"
#include "edit/channel.h"
#include "edit/transducer/constraints.h"

namespace stringbp {
namespace {

using edit::EditChannel;
using QueryTuple = std::tuple<int, int, const StringList&, edit::RowContext*>;
using PoolJob = std::tuple<const StringList&, std::vector<const StringList*>, double>;
// The arguments of SumMessage, with the receiver's strings in place of their count.
using SumJob = std::tuple<Array<double>, const StringList&, const StringList&, bool, double>;

edit::EdgeQuery ToQuery(const QueryTuple& query) {
  const auto& [source, target, inputs, row] = query;
  return {source, target, inputs, row};
}

template <auto Score>
py::list LogProbabilities(const EditChannel& channel, const std::vector<QueryTuple>& queries,
                          const std::vector<const StringList*>& outputs, int threads) {
  const auto rows = MapWithoutGil(queries.size(), threads, [&](size_t i) {
    return (channel.*Score)(ToQuery(queries[i]), *outputs.at(i));
  });
  py::list matrices;
  for (size_t i = 0; i < rows.size(); ++i) {
    matrices.append(
        Array<double>({std::get<2>(queries[i]).size(), outputs[i]->size()}, rows[i].data()));
  }
  return matrices;
}

py::list SumMessages(const std::vector<SumJob>& jobs, int threads) {
  return ToArrays(MapWithoutGil(jobs.size(), threads, [&](size_t i) {
    const auto& [matrix, incoming, candidates, to_output, floor] = jobs[i];
    if (size_t(matrix.size()) != incoming.size() * candidates.size()) {
      throw InputError("log_probabilities must give a number for each input and each output");
    }
    return SumMessage(matrix.data(), incoming, candidates.size(), to_output, floor);
  }));
}

}  // namespace

void BindEdges(py::module_& module) {
  py::class_<Support>(module, "Support")
      .def(py::init([](const Machine& acceptor) {
        return WithoutGil([&] { return std::make_unique<Support>(acceptor); });
      }))
      .def(
          "nearest",
          [](const Support& self, const StringList& strings, size_t count) {
            return edit::NearestAllowed(strings.strings.at(0), self, count);
          },
          ReleaseGil());

  py::class_<EditChannel>(module, "EditChannel")
      .def(py::init<std::shared_ptr<edit::Model>>())
      .def("best_outputs",
           [](const EditChannel& self, const std::vector<QueryTuple>& queries, size_t count,
              double beam, const std::vector<const Support*>& allowed, int threads) {
             return MapWithoutGil(queries.size(), threads, [&](size_t i) {
               return self.BestOutputs(ToQuery(queries[i]), count, beam,
                                       allowed.empty() ? nullptr : allowed.at(i));
             });
           })
      .def("log_probabilities", LogProbabilities<&EditChannel::LogProbabilities>)
      .def("analogous_outputs",
           [](const EditChannel& self, const std::vector<QueryTuple>& queries, int threads) {
             return MapWithoutGil(queries.size(), threads, [&](size_t i) {
               return self.AnalogousOutputs(ToQuery(queries[i]));
             });
           })
      .def("log_analogy_probabilities", LogProbabilities<&EditChannel::LogAnalogyProbabilities>)
      .def(
          "send",
          [](const EditChannel& self, const QueryTuple& query) {
            return self.Send(ToQuery(query));
          },
          ReleaseGil());

  module.def("pool_outputs", [](const std::vector<PoolJob>& jobs, size_t k, int threads) {
    return MapWithoutGil(jobs.size(), threads, [&](size_t i) {
      const auto& [inputs, outputs, beam] = jobs[i];
      return PoolOutputs(inputs, outputs, k, beam);
    });
  });
  module.def("unite_outputs",
             [](const std::vector<std::vector<OutputsWithBeam>>& groups, size_t k, int threads) {
               return MapWithoutGil(groups.size(), threads,
                                    [&](size_t i) { return UniteOutputs(groups[i], k); });
             });
  module.def("sum_messages", SumMessages);
}

}  // namespace stringbp
