// The neural decoder.
#include <algorithm>
#include <tuple>

#include "base/errors.h"
#include "base/parallel.h"
#include "bindings/bindings.h"
#include "decoder/training.h"

namespace stringbp {
namespace decoder {
namespace {

using Widths = std::array<int, 5>;
using PairTuple = std::tuple<String, String, Indices, Indices, double>;
using QueryTuple = std::tuple<const StringList*, Indices, Indices>;

edit::Vocabulary VocabularyOf(const std::vector<String>& symbols) {
  edit::Vocabulary vocabulary;
  for (const String& symbol : symbols) vocabulary.Learn(symbol);
  return vocabulary;
}

// Python's lists have an item for each symbol, and the core's for the marks before those too.
template <class T>
std::vector<T> WithMarks(std::vector<T> items) {
  items.insert(items.begin(), edit::kFirstSymbol, T());
  return items;
}

Shape ShapeOf(Widths widths, int actions, int tags, std::vector<Indices> features) {
  const auto [embedding, encoder, layers, state, hidden] = widths;
  return {embedding, encoder, layers, state, hidden, actions, tags, WithMarks(std::move(features))};
}

Design Restore(const std::vector<String>& symbols, std::vector<Indices> features, int tags,
               Widths widths, const Array<float>& costs, const Array<uint32_t>& codes) {
  edit::Vocabulary vocabulary = VocabularyOf(symbols);
  const size_t size = vocabulary.size();
  const Actions actions(ToVector(codes), size);
  Shape shape = ShapeOf(widths, actions.size(), tags, std::move(features));
  if (shape.symbol_features.size() != size) throw InputError("a symbol has no features");
  return {std::move(vocabulary), {ToVector(costs), size}, actions, std::move(shape)};
}

TrainingSet Prepare(const std::vector<String>& symbols, std::vector<Indices> features,
                    std::vector<bool> letters, int tags, Widths widths,
                    std::vector<PairTuple> tuples, int threads) {
  std::vector<Pair> pairs;
  for (auto& [input, output, source, target, weight] : tuples) {
    pairs.push_back({std::move(input), std::move(output), {source, target}, weight});
  }
  return {VocabularyOf(symbols), ShapeOf(widths, 0, tags, std::move(features)),
          WithMarks(std::move(letters)), std::move(pairs), threads};
}

Floats ToFloats(const Array<float>& array) { return {array.data(), array.data() + array.size()}; }
Array<float> FromFloats(const Floats& values) { return Array<float>(values.size(), values.data()); }

// One query for each input of each list.
std::vector<Query> Flatten(const std::vector<QueryTuple>& lists) {
  std::vector<Query> queries;
  for (const auto& [inputs, source, target] : lists) {
    for (const String& input : inputs->strings) queries.push_back({input, {source, target}});
  }
  return queries;
}

std::vector<std::vector<StringList>> Best(const Decoder& decoder,
                                          const std::vector<QueryTuple>& lists, size_t count,
                                          double beam, int threads) {
  std::vector<StringList> found = decoder.Best(Flatten(lists), count, beam, threads);
  std::vector<std::vector<StringList>> nested;
  auto next = std::make_move_iterator(found.begin());
  for (const auto& [inputs, source, target] : lists) {
    nested.emplace_back(next, next + inputs->size());
    next += inputs->size();
  }
  return nested;
}

py::list Score(const Decoder& decoder, const std::vector<QueryTuple>& lists,
               const std::vector<const StringList*>& outputs, double floor, int threads) {
  const auto rows = WithoutGil([&] {
    std::vector<const StringList*> repeated;
    for (size_t i = 0; i < lists.size(); ++i) {
      repeated.insert(repeated.end(), std::get<0>(lists[i])->size(), outputs.at(i));
    }
    return decoder.Score(Flatten(lists), repeated, floor, threads);
  });
  py::list matrices;
  auto row = rows.begin();
  for (size_t i = 0; i < lists.size(); ++i) {
    const size_t inputs = std::get<0>(lists[i])->size();
    Array<double> matrix({inputs, outputs[i]->size()});
    double* to = matrix.mutable_data();
    for (const auto end = row + inputs; row != end; ++row)
      to = std::copy(row->begin(), row->end(), to);
    matrices.append(matrix);
  }
  return matrices;
}

void BindTraining(py::module_& module) {
  py::class_<TrainingSet, std::shared_ptr<TrainingSet>>(module, "DecoderTrainingSet")
      .def(py::init(&Prepare), ReleaseGil())
      .def_readonly("design", &TrainingSet::design);
  py::class_<Trainer>(module, "DecoderTrainer")
      .def(py::init([](std::shared_ptr<TrainingSet> set, int steps, int steady_steps, int batch,
                       float rate, float dropout, uint64_t seed, int member) {
        const Hyperparameters hyperparameters{steps, steady_steps, batch, rate, dropout, seed};
        return std::make_unique<Trainer>(std::move(set), hyperparameters, member);
      }))
      .def("reweigh", &Trainer::Reweigh)
      .def("weights", [](const Trainer& self) { return FromFloats(self.weights); })
      .def("loss_and_gradient",
           [](Trainer& self, const Array<float>& weights, const Indices& examples) {
             if (size_t(weights.size()) != self.weights.size())
               throw InputError("wrong number of weights");
             self.weights = ToFloats(weights);
             const double loss = self.LossAndGradient(examples, 0);
             return py::make_tuple(
                 loss, FromFloats(std::exchange(self.gradient, Floats(weights.size()))));
           });
  module.def(
      "train_decoders",
      [](const std::vector<Trainer*>& trainers, int step, int threads) {
        ParallelFor(trainers.size(), threads, [&](size_t i) { trainers[i]->TrainUntil(step); });
      },
      ReleaseGil());
}

}  // namespace
}  // namespace decoder

void BindDecoder(py::module_& module) {
  using namespace decoder;
  py::class_<Design, std::shared_ptr<Design>>(module, "DecoderDesign")
      .def(py::init(&Restore))
      .def("symbol_features",
           [](const Design& self) {
             const auto& features = self.shape.symbol_features;
             return std::vector<Indices>(features.begin() + edit::kFirstSymbol, features.end());
           })
      .def("costs", [](const Design& self) { return ToArray(self.aligner.costs()); })
      .def("codes", [](const Design& self) { return ToArray(self.actions.codes()); });
  py::class_<Decoder>(module, "Decoder")
      .def(py::init([](std::shared_ptr<Design> design, const std::vector<Array<float>>& arrays) {
        std::vector<Floats> members;
        for (const auto& array : arrays) members.push_back(ToFloats(array));
        return Decoder(std::move(design), std::move(members));
      }))
      .def("best", Best, ReleaseGil())
      .def("score", Score);
  BindTraining(module);
}

}  // namespace stringbp
