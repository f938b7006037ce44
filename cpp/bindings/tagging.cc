// A tagger's model, training counts and inference.
#include "base/errors.h"
#include "bindings/bindings.h"
#include "bindings/buffers.h"
#include "tagging/chunks.h"
#include "tagging/decoding.h"
#include "tagging/preconditioner.h"
#include "tagging/training.h"

namespace stringbp {
namespace {

using namespace tagging;

void RequireSize(size_t found, size_t size, const std::string& what) {
  if (found == size) return;
  throw InputError("expected " + std::to_string(size) + " " + what + ", not " +
                   std::to_string(found));
}

void RequireSize(const py::array& array, size_t size, const std::string& what) {
  RequireSize(array.size(), size, what);
}

// Each row of `ngrams` is filled up on the left with kNone.
Model MakeModel(py::handle max_lengths, py::handle starts, py::handle outputs,
                const py::buffer& ngrams, py::handle fixed, bool is_local) {
  const auto shape = ngrams.request().shape;
  RequireSize(shape.size(), 2, "dimensions");
  const auto cells = FromBuffer<int32_t>(ngrams);
  std::vector<Ngram> rows(shape[0]);
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] != kNone) rows[i / shape[1]].push_back(cells[i]);
  }
  const auto lengths = FromBuffer<int32_t>(max_lengths);
  return {Shape(lengths),
          {FromBuffer<int32_t>(starts), FromBuffer<uint16_t>(outputs)},
          Transitions(lengths.size(), rows, FromBuffer<double>(fixed)),
          is_local};
}

// All the paths' steps in one array, their scores, and how many paths each sequence has.
py::tuple DecodeCorpus(const Model& model, const Corpus& corpus, size_t n, bool normalize,
                       int threads) {
  std::vector<Step> steps;
  std::vector<double> scores;
  std::vector<int32_t> counts;
  for (const auto& paths :
       WithoutGil([&] { return Decode(model, corpus, n, normalize, threads); })) {
    counts.push_back(paths.size());
    for (const Path& path : paths) {
      steps.insert(steps.end(), path.steps.begin(), path.steps.end());
      scores.push_back(path.score);
    }
  }
  return py::make_tuple(ToBuffer(steps), ToBuffer(scores), ToBuffer(counts));
}

template <class T, class Cell>
Array<T> Table(size_t rows, size_t columns, Cell cell) {
  Array<T> table({rows, columns});
  T* out = table.mutable_data();
  for (size_t i = 0; i < rows; ++i) {
    for (size_t j = 0; j < columns; ++j) *out++ = cell(i, j);
  }
  return table;
}

// The scores of the first sequence's spans, its log Z, and the automaton's arcs and log stops.
py::tuple LatticeArrays(const Model& model, const Corpus& corpus) {
  Lattice lattice;
  const double log_total = WithoutGil([&] { return ScoreLattice(model, corpus, 0, lattice); });
  const Transitions& arcs = model.transitions();
  const size_t states = arcs.num_states(), classes = arcs.num_classes();
  return py::make_tuple(
      Table<double>(lattice.num_spans(), states,
                    [&](size_t i, size_t s) { return lattice.scores[i][s]; }),
      log_total,
      Table<int32_t>(states + 1, classes, [&](size_t s, size_t c) { return arcs.Next(s, c); }),
      Table<double>(states + 1, classes, [&](size_t s, size_t c) { return arcs.LogWeight(s, c); }),
      Table<double>(1, states, [&](size_t, size_t s) { return arcs.LogStop(s); }));
}

void BindModel(py::module_& module) {
  py::class_<Model>(module, "TaggerModel")
      .def(py::init(&MakeModel))
      .def("set_weights",
           [](Model& self, py::handle values) {
             WithBuffer<double>(values, [&](const double* weights, size_t size) {
               RequireSize(size, self.num_weights(), "weights");
               self.SetWeights(weights);
             });
           })
      .def("decode", DecodeCorpus)
      .def("lattice", LatticeArrays)
      .def("log_probabilities",
           [](const Model& self, const Corpus& corpus, const Array<Step>& steps, int threads) {
             RequireSize(steps, corpus.offsets.back(), "labels");
             return ToArray(
                 WithoutGil([&] { return LogProbabilities(self, corpus, steps.data(), threads); }));
           })
      .def("marginals", [](const Model& self, const Corpus& corpus, const Array<int32_t>& label_of,
                           size_t labels, int threads) {
        RequireSize(label_of, self.shape().num_classes() * kPlaces, "labels");
        auto marginals =
            Table<double>(corpus.offsets.back(), labels, [](size_t, size_t) { return 0; });
        double* out = marginals.mutable_data();
        WithoutGil([&] { AddMarginals(self, corpus, label_of.data(), labels, out, threads); });
        return marginals;
      });
}

void BindTraining(py::module_& module) {
  module.def("observe", [](const Array<int32_t>& max_lengths, const Corpus& corpus,
                           const Array<Step>& steps, size_t attributes) {
    RequireSize(steps, corpus.offsets.back(), "labels");
    const auto pairs = WithoutGil(
        [&] { return Observe(Shape(ToVector(max_lengths)), corpus, ToVector(steps), attributes); });
    return py::make_tuple(ToArray(pairs.attributes), ToArray(pairs.outputs),
                          ToArray(pairs.occurrences), ToArray(pairs.sums), ToArray(pairs.squares));
  });

  const auto in_place = [](void (Preconditioner::*multiply)(double*) const) {
    return [=](const Preconditioner& self, Array<double> variables) {
      RequireSize(variables, self.num_variables(), "variables");
      double* values = variables.mutable_data();
      WithoutGil([&] { (self.*multiply)(values); });
    };
  };
  py::class_<Preconditioner>(module, "Preconditioner")
      .def("__len__", &Preconditioner::num_variables)
      .def("multiply", in_place(&Preconditioner::Multiply), py::arg("variables").noconvert())
      .def("multiply_transposed", in_place(&Preconditioner::MultiplyTransposed),
           py::arg("variables").noconvert());

  py::class_<Expectation>(module, "Expectation")
      .def(py::init([](Model& model, const Corpus& corpus, const Array<Step>& steps, int threads) {
             RequireSize(steps, corpus.offsets.back(), "labels");
             return Expectation(model, corpus, ToVector(steps), threads);
           }),
           py::keep_alive<1, 2>())
      .def("preconditioner",
           [](Expectation& self, const Array<double>& weights, const Array<float>& scales,
              double curvature, double pairs, uint64_t seed) {
             RequireSize(weights, self.num_weights(), "weights");
             RequireSize(scales, self.num_weights(), "scales");
             const py::gil_scoped_release release;
             return Preconditioner(self.SampleHessian(weights.data(), pairs, seed),
                                   ToVector(scales), curvature);
           })
      .def(
          "compute",
          [](Expectation& self, const Array<double>& weights, const Array<int32_t>& sequences,
             bool less_observed, Array<double> counts) {
            RequireSize(weights, self.num_weights(), "weights");
            RequireSize(counts, self.num_weights(), "counts");
            double* out = counts.mutable_data();
            return WithoutGil([&] {
              return self.Compute(weights.data(), ToVector(sequences), less_observed, out);
            });
          },
          py::arg("weights"), py::arg("sequences"), py::arg("less_observed"),
          py::arg("counts").noconvert());
}

void BindLabels(py::module_& module) {
  // table[places], where kNone is the last place.
  module.def("take", [](const std::vector<int32_t>& table, py::handle places) {
    auto values = FromBuffer<int32_t>(places);
    for (int32_t& value : values) value = table.at(value == kNone ? table.size() - 1 : value);
    return ToBuffer(values);
  });
  py::class_<Chunking>(module, "Chunking")
      .def(py::init([](const std::vector<ChunkMark>& marks, py::handle labels, py::handle offsets) {
        return FindChunks(marks, FromBuffer<int32_t>(labels), FromBuffer<int64_t>(offsets));
      }))
      .def("cuts", [](const Chunking& self) { return ToArray(self.cuts); })
      .def("kinds", [](const Chunking& self) { return ToArray(self.kinds); })
      .def("count_shared", CountSharedChunks);
}

}  // namespace

void BindTagging(py::module_& module) {
  py::class_<Corpus>(module, "Corpus")
      .def(py::init(
          [](py::handle offsets, std::shared_ptr<Items> tokens, std::shared_ptr<Items> spans) {
            return Corpus{FromBuffer<int64_t>(offsets), std::move(tokens), std::move(spans)};
          }));
  BindLabels(module);
  BindModel(module);
  BindTraining(module);
}

}  // namespace stringbp
