// The work of variables in pruned belief propagation, a batch at a time.
#include "base/errors.h"
#include "base/parallel.h"
#include "bindings/bindings.h"
#include "lists/product.h"

namespace stringbp {
namespace {

// Each group is a variable's candidates and then its k-best proposals. Returns what Grow does,
// whether a proposal holds all of its message, and whether all of them are proven best.
auto GrowAll(const std::vector<std::vector<SharedList>>& groups, size_t k, int threads) {
  std::vector<std::tuple<SharedList, SharedList, bool, bool>> results(groups.size());
  ParallelFor(groups.size(), threads, [&](size_t i) {
    auto& [whole, added, exhaustive, proven_best] = results[i];
    std::tie(whole, added) = Grow(groups[i]);
    proven_best = true;
    for (auto proposal = groups[i].begin() + 1; proposal != groups[i].end(); ++proposal) {
      exhaustive |= (*proposal)->proven_best && (*proposal)->size() < k;
      proven_best &= (*proposal)->proven_best;
    }
  });
  return results;
}

// The caller keeps the scores alive. None, for a message not yet computed, counts as 1.
ScoredMessage ReadMessage(py::handle scores, double exponent, size_t count) {
  if (scores.is_none()) return {nullptr, 0, exponent};
  if (PyFloat_Check(scores.ptr())) return {nullptr, scores.cast<double>(), exponent};
  if (py::isinstance<Array<double>>(scores)) {
    const auto array = py::reinterpret_borrow<Array<double>>(scores);
    if (static_cast<size_t>(array.size()) == count) return {array.data(), 0, exponent};
  }
  throw InputError("a factor's scores must be a float, or one float64 for each candidate");
}

// Reads (candidates, [(scores, exponent)], belief, [(edge, reply)]).
Product ReadProduct(const py::tuple& fields) {
  Product product;
  product.candidates = fields[0].cast<SharedList>();
  for (const py::handle item : fields[1]) {
    const auto [scores, exponent] = item.cast<std::pair<py::handle, double>>();
    product.messages.push_back(ReadMessage(scores, exponent, product.candidates->size()));
  }
  product.belief = fields[2].cast<std::optional<SharedList>>().value_or(nullptr);
  for (const py::handle item : fields[3]) {
    const auto [edge, reply] = item.cast<std::pair<size_t, std::optional<SharedList>>>();
    product.replies.push_back({edge, reply.value_or(nullptr)});
  }
  return product;
}

// Returns (belief, log total, residual, replies) for each product.
py::list MultiplyAll(const std::vector<py::tuple>& requests, double beam, double damping,
                     int threads) {
  std::vector<Product> products;
  for (const py::tuple& request : requests) products.push_back(ReadProduct(request));
  WithoutGil([&] {
    ParallelFor(products.size(), threads,
                [&](size_t i) { Multiply(products[i], {beam, damping}); });
  });
  py::list results;
  for (const Product& product : products) {
    py::list replies;
    for (const Reply& reply : product.replies) replies.append(reply.message);
    results.append(py::make_tuple(product.belief, product.log_total, product.residual, replies));
  }
  return results;
}

}  // namespace

void BindInference(py::module_& module) {
  module.def("grow", GrowAll, ReleaseGil());
  module.def("multiply", MultiplyAll);
}

}  // namespace stringbp
