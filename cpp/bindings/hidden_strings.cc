// Concatenation, the search of a product of messages, and the edit model that EM starts with.
#include <cmath>
#include <deque>
#include <tuple>
#include <variant>

#include "automata/build.h"
#include "base/parallel.h"
#include "bindings/bindings.h"
#include "kernels/concat.h"
#include "kernels/fused_lattice.h"
#include "kernels/local_edits.h"
#include "kernels/messages.h"
#include "kernels/product_search.h"
#include "lists/lists.h"

namespace stringbp {
namespace {

// The result of `work` for each job.
template <class Job, class Work>
auto Map(const std::vector<Job>& jobs, int threads, Work work) {
  return MapWithoutGil(jobs.size(), threads, [&](size_t i) { return std::apply(work, jobs[i]); });
}

// A message as `propose` takes it, with the exponent and the discount of a ProductTerm.
using Fed = std::tuple<const Channel*, const StringList*, double>;
using Term = std::tuple<std::variant<Fed, const IndexedAcceptor*>, double, double>;

ProductBest SearchProduct(const std::vector<Term>& requests, size_t k, double cutoff, bool fuse) {
  std::deque<IndexedAcceptor> composed;
  std::vector<std::unique_ptr<Lattice>> lattices;
  std::vector<ProductTerm> terms;
  try {
    for (const auto& [message, exponent, log_discount] : requests) {
      const Fed* fed = std::get_if<Fed>(&message);
      if (fed && fuse) {
        lattices.push_back(std::make_unique<FusedLattice>(*std::get<0>(*fed), *std::get<1>(*fed)));
      } else {
        if (fed) composed.emplace_back(Send(*std::get<0>(*fed), *std::get<1>(*fed)));
        const IndexedAcceptor& acceptor = fed ? composed.back() : *std::get<1>(message);
        lattices.push_back(std::make_unique<AcceptorLattice>(acceptor, /*with_bounds=*/true));
      }
      terms.push_back({lattices.back().get(), exponent, log_discount});
    }
    return BestOfProduct(terms, k, cutoff);
  } catch (const NotFusable&) {
    return SearchProduct(requests, k, cutoff, /*fuse=*/false);
  }
}

// The message to a part, an index of it, and the log of the discount that is in the index. It has
// one if the message is flat, or has no bounds without.
auto IndexedPart(const Machine* whole, const std::vector<const Machine*>& parts, size_t position,
                 bool is_flat) {
  const auto message = std::make_shared<Machine>(MessageToPart(*whole, parts, position));
  if (!is_flat) {
    auto index = std::make_unique<IndexedAcceptor>(*message);
    if (index->LogTotal() != kInfinity) return std::make_tuple(message, std::move(index), 0.0);
  }
  const double log_discount = -std::log(std::max<size_t>(Labels(*message, &Arc::input).size(), 1));
  Machine discounted = *message;
  for (Arc& arc : discounted.arcs) arc.log_weight += arc.input == kEpsilon ? 0 : log_discount;
  auto index = std::make_unique<IndexedAcceptor>(discounted);
  index->LogTotal();  // Finds the bounds here, where each message has a thread.
  return std::make_tuple(message, std::move(index), log_discount);
}

// The message to the whole, if `position` is past the parts, and otherwise to a part.
std::vector<double> ScoreConcat(const ListedParts& parts, const StringList* wholes, size_t position,
                                const StringList* candidates) {
  if (position == parts.size()) return ScoreWholes(parts, *candidates);
  const StringList message = MessageToPart(*wholes, parts, position);
  return StringIndex(message).LogWeights(*candidates);
}

// The message to each candidate, from the strings at the model's other end.
std::vector<double> ScoreLocalEdits(const LocalEditModel* model, bool forward,
                                    const StringList* others, const StringList* candidates) {
  const StringList &inputs = forward ? *others : *candidates,
                   &outputs = forward ? *candidates : *others;
  std::vector<double> scores(candidates->size(), kLogZero);
  for (size_t j = 0; j < outputs.size(); ++j) {
    CheckInterrupt();
    const std::vector<double> column = model->LogProbabilities(inputs.strings, outputs.strings[j]);
    for (size_t i = 0; i < inputs.size(); ++i) {
      double& sum = scores[forward ? j : i];
      sum = LogAdd(sum, others->log_weights[forward ? i : j] + column[i]);
    }
  }
  return scores;
}

void BindConcat(py::module_& module) {
  using Parts = std::vector<const Machine*>;
  using Listed = const StringList*;
  module.def("message_to_part", py::overload_cast<Machine, const Parts&, size_t>(MessageToPart),
             ReleaseGil());
  module.def("index_parts",
             [](const std::vector<std::tuple<const Machine*, Parts, size_t, bool>>& jobs,
                int threads) { return Map(jobs, threads, IndexedPart); });
  module.def("join", [](const std::vector<std::tuple<ListedParts, size_t>>& jobs, int threads) {
    return Map(jobs, threads, Join);
  });
  module.def("split", [](const std::vector<std::tuple<Listed, ListedParts, size_t>>& jobs, size_t k,
                         int threads) {
    return Map(jobs, threads, [&](Listed wholes, const ListedParts& parts, size_t position) {
      return Best(MessageToPart(*wholes, parts, position), k);
    });
  });
  module.def("score_concat",
             [](const std::vector<std::tuple<ListedParts, Listed, size_t, Listed>>& jobs,
                int threads) { return ToArrays(Map(jobs, threads, ScoreConcat)); });
}

void BindLocalEdits(py::module_& module) {
  py::class_<LocalEditModel>(module, "LocalEditModel")
      .def(py::init([](const std::vector<uint32_t>& inputs, const std::vector<uint32_t>& outputs) {
        return LocalEditModel({inputs.begin(), inputs.end()}, {outputs.begin(), outputs.end()});
      }))
      .def("refit", &LocalEditModel::Refit, ReleaseGil())
      .def("without_context", &LocalEditModel::WithoutContext, ReleaseGil());
  using Job = std::tuple<const LocalEditModel*, bool, const StringList*, const StringList*>;
  module.def("score_local_edits", [](const std::vector<Job>& jobs, int threads) {
    return ToArrays(Map(jobs, threads, ScoreLocalEdits));
  });
}

}  // namespace

void BindHiddenStrings(py::module_& module) {
  BindConcat(module);
  BindLocalEdits(module);
  module.def("search_products", [](const std::vector<std::tuple<std::vector<Term>>>& products,
                                   size_t k, double cutoff, int threads) {
    return Map(products, threads, [&](const std::vector<Term>& terms) {
      ProductBest best = SearchProduct(terms, k, cutoff, /*fuse=*/true);
      return std::make_pair(std::move(best.strings), best.is_complete);
    });
  });
}

}  // namespace stringbp
