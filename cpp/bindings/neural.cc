// The kernels under the neural factors. Arrays cross as buffers, so PyTorch is never linked.
#include <algorithm>
#include <tuple>

#include "base/errors.h"
#include "base/parallel.h"
#include "bindings/bindings.h"
#include "neural/attention.h"
#include "neural/lattice_batch.h"

namespace stringbp {
namespace neural {
namespace {

using edit::SymbolClasses;
using edit::Vocabulary;
using SharedNetworkVocabulary = std::shared_ptr<NetworkVocabulary>;

// Each text between its two marks, in a row of its own that is filled up with kOutside.
Array<int64_t> PaddedSymbols(const NetworkVocabulary& vocabulary,
                             const std::vector<String>& texts) {
  size_t width = 2;
  for (const String& text : texts) width = std::max(width, text.size() + 2);
  Array<int64_t> symbols({texts.size(), width});
  std::fill_n(symbols.mutable_data(), symbols.size(), edit::kOutside);
  for (size_t i = 0; i < texts.size(); ++i) {
    const String padded = edit::Padded(vocabulary.Encode(texts[i]));
    std::transform(padded.begin(), padded.end(), symbols.mutable_data(i), Vocabulary::Known);
  }
  return symbols;
}

// For each rewrite, whether it keeps its symbol, and the first and last that it inserts.
Array<int64_t> DescribeRewrites(const NetworkVocabulary& vocabulary) {
  std::vector<int64_t> features;
  for (size_t i = 0; i < vocabulary.rewrite_table.size(); ++i) {
    const auto& [keeps, inserted] = vocabulary.rewrite_table[i];
    features.insert(features.end(), {keeps, inserted.empty() ? edit::kOutside : inserted.front(),
                                     inserted.empty() ? edit::kOutside : inserted.back()});
  }
  return ToArray(features).reshape({-1, 3});
}

void BindNetworkVocabulary(py::module_& module) {
  py::class_<NetworkVocabulary, SharedNetworkVocabulary>(module, "NetworkVocabulary")
      .def(py::init<const edit::Specification&, SymbolClasses, SymbolClasses>(), ReleaseGil())
      .def(
          "learn_rewrites",
          [](NetworkVocabulary& self, const std::vector<std::array<int, 3>>& triples, int threads) {
            std::vector<edit::CellPair> examples;
            for (const auto& [row, source, target] : triples) {
              examples.push_back({row, source, target});
            }
            self.LearnRewrites(examples, threads);
          },
          ReleaseGil())
      .def("restore_rewrites",
           [](NetworkVocabulary& self, const Array<uint64_t>& stored) {
             self.rewrite_table.Restore(ToVector(stored));
           })
      .def("stored_rewrites",
           [](const NetworkVocabulary& self) { return ToArray(self.rewrite_table.Store()); })
      .def("rewrite_features", DescribeRewrites)
      .def("classes",
           [](const NetworkVocabulary& self) {
             return std::pair(ToArray(self.corpus.broad_classes()),
                              ToArray(self.corpus.fine_classes()));
           })
      .def("symbols", PaddedSymbols)
      .def_property_readonly("symbol_count", [](const NetworkVocabulary& self) {
        return size_t{self.corpus.vocabulary().size()};
      });
}

const double* ArcScores(const LatticeBatch& batch, const Array<double>& scores) {
  const int64_t arcs = batch.layout().first_arc.back();
  if (scores.ndim() != 1 || scores.size() != arcs) {
    throw InputError("give one score for each of the " + std::to_string(arcs) + " arcs");
  }
  return scores.data();
}

void BindLattices(py::module_& module) {
  py::class_<LatticeBatch>(module, "LatticeBatch")
      .def(py::init([](SharedNetworkVocabulary vocabulary,
                       std::vector<std::tuple<int, int, String>> triples, int fold) {
        const py::gil_scoped_release release;
        std::vector<Query> queries;
        for (auto& [source, target, text] : triples) {
          queries.push_back({source, target, std::move(text)});
        }
        return LatticeBatch(std::move(vocabulary), std::move(queries), fold);
      }))
      .def("layout",
           [](const LatticeBatch& self) {
             const auto& [input, position, rewrite, first, option, previous, first_arc] =
                 self.layout();
             return py::make_tuple(ToArray(input), ToArray(position), ToArray(rewrite),
                                   ToArray(first), ToArray(option), ToArray(previous),
                                   ToArray(first_arc));
           })
      .def("written", &LatticeBatch::Written)
      .def("log_likelihoods",
           [](LatticeBatch& self, const Array<double>& scores, const std::vector<String>& outputs,
              int threads) {
             const double* data = ArcScores(self, scores);
             Array<double> gradient(scores.size());
             double* by_arc = gradient.mutable_data();
             const auto values =
                 WithoutGil([&] { return self.LogLikelihoods(data, outputs, by_arc, threads); });
             return std::pair(ToArray(values), gradient);
           })
      .def("score",
           [](LatticeBatch& self, const Array<double>& scores,
              const std::vector<std::vector<String>>& candidates) {
             const double* data = ArcScores(self, scores);
             return ToArray(WithoutGil([&] { return self.Score(data, candidates); }));
           })
      .def("likely",
           [](LatticeBatch& self, const Array<double>& scores, size_t count, double beam) {
             const double* data = ArcScores(self, scores);
             return WithoutGil([&] { return self.Likely(data, count, beam); });
           })
      .def("send", [](LatticeBatch& self, const Array<double>& scores,
                      const std::vector<double>& log_weights) {
        return self.Send(ArcScores(self, scores), log_weights);
      });
}

// `scores` is [pair, symbols written, symbols read, action].
auto SumAllAlignments(const Array<double>& scores, const std::vector<String>& inputs,
                      const std::vector<String>& outputs, bool needs_gradient) {
  const size_t height = scores.shape(1), width = scores.shape(2), cells = height * width * 3;
  if (size_t(scores.size()) != inputs.size() * cells) throw InputError("a pair has no scores");
  Array<double> gradient(needs_gradient ? scores.size() : 0);
  double* const by_action = gradient.mutable_data();
  std::fill_n(by_action, gradient.size(), 0);
  std::vector<double> log_totals;
  WithoutGil([&] {
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].size() >= width || outputs.at(i).size() >= height) {
        throw InputError("a pair is longer than its scores");
      }
      log_totals.push_back(SumAlignments(inputs[i], outputs[i], scores.data() + i * cells, width,
                                         needs_gradient ? by_action + i * cells : nullptr));
    }
  });
  return std::pair(ToArray(log_totals), gradient);
}

void BindAttention(py::module_& module) {
  module.def("sum_alignments", SumAllAlignments);
  py::class_<PrefixSearch>(module, "PrefixSearch")
      .def(py::init<SharedNetworkVocabulary, const std::vector<String>&, size_t, double, size_t,
                    std::optional<uint64_t>>())
      .def("prefixes",  // Each one's input, parent and last symbol.
           [](const PrefixSearch& self) {
             std::vector<int64_t> rows;
             for (const auto& [input, parent, written, attention] : self.prefixes()) {
               const Symbol last = written.empty() ? edit::kStart : written.back();
               rows.insert(rows.end(), {input, parent, Vocabulary::Known(last)});
             }
             return ToArray(rows).reshape({py::ssize_t(rows.size() / 3), py::ssize_t{3}});
           })
      .def("advance",
           [](PrefixSearch& self, const Array<float>& probabilities) {
             const size_t width = probabilities.shape(1), actions = probabilities.shape(2);
             const auto& prefixes = self.prefixes();
             if (size_t(probabilities.shape(0)) != prefixes.size() ||
                 std::any_of(prefixes.begin(), prefixes.end(),
                             [&](const auto& each) { return each.attention.size() > width; })) {
               throw InputError("a prefix has no probabilities");
             }
             WithoutGil([&] { self.Advance(probabilities.data(), width, actions); });
           })
      .def("finished", &PrefixSearch::finished);
}

}  // namespace
}  // namespace neural

void BindNeural(py::module_& module) {
  neural::BindNetworkVocabulary(module);
  neural::BindLattices(module);
  neural::BindAttention(module);
}

}  // namespace stringbp
