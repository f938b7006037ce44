// The trainable edit model.
#include <pybind11/functional.h>

#include <tuple>

#include "base/parallel.h"
#include "bindings/bindings.h"
#include "edit/channel.h"
#include "edit/string_priors.h"
#include "edit/training/training.h"
#include "edit/transducer/export.h"

namespace stringbp {
namespace edit {
namespace {

using RowTuple =
    std::tuple<std::vector<int>, std::vector<String>, int, double, std::vector<std::string>>;
using TemplateTuple = std::tuple<std::vector<std::array<int, 3>>, int, bool>;
using Classes = std::vector<std::vector<String>>;  // For each view, the members of each class.
using PriorJob = std::tuple<const StringPriors*, int, const Row*, int, const StringList*>;

LabelledRow ToRow(RowTuple row) {
  auto& [columns, forms, item, weight, categories] = row;
  return {std::move(columns), std::move(forms), item, weight, std::move(categories)};
}

RowSource ListedRows(std::vector<RowTuple> tuples) {
  auto rows = std::make_shared<std::vector<LabelledRow>>();
  for (RowTuple& row : tuples) rows->push_back(ToRow(std::move(row)));
  return {rows->size(), [rows](const auto& visit) {
            for (const LabelledRow& row : *rows) visit(row);
          }};
}

// `PackedRows` in factors/edit_rows.py describes the arrays, and checks that they fit each other.
RowSource PackedRows(const std::vector<String>& alphabets,
                     std::vector<std::vector<std::string>> category_sets, const py::dict& arrays) {
  const auto integers = [&](const char* name) { return ToVector(arrays[name].cast<Array<int>>()); };
  String alphabet;
  for (const String& each : alphabets) alphabet += each;
  const auto symbols = arrays["symbols"].cast<Array<uint32_t>>();
  String labels(symbols.data(), symbols.data() + symbols.size());
  for (Symbol& label : labels) label = alphabet.at(label);
  return {py::len(arrays["sizes"]),
          [sizes = integers("sizes"), items = integers("items"), columns = integers("columns"),
           weights = ToVector(arrays["weights"].cast<Array<double>>()),
           categories = integers("categories"), category_sets = std::move(category_sets),
           lengths = integers("lengths"), labels = std::move(labels)](const auto& visit) {
            LabelledRow row;
            for (size_t i = 0, cell = 0, begin = 0; i < sizes.size(); ++i) {
              row.columns.resize(sizes[i]), row.forms.resize(sizes[i]);
              for (int j = 0; j < sizes[i]; ++j, begin += lengths[cell++]) {
                row.columns[j] = columns.at(cell);
                row.forms[j].assign(labels, begin, lengths.at(cell));
              }
              row.item = items.at(i), row.weight = weights.at(i);
              row.categories = category_sets.at(categories.at(i));
              visit(row);
            }
          }};
}

Specification Specify(std::vector<Tags> columns, std::shared_ptr<RowSource> rows,
                      const std::vector<TemplateTuple>& templates, const Classes& classes,
                      bool uses_analogy, bool copies) {
  const RowSource shared{rows->count, [rows](const auto& visit) { rows->for_each(visit); }};
  Specification specification{std::move(columns), shared, {}, {}, uses_analogy, copies};
  for (const auto& [atoms, sharing, hidden] : templates) {
    Template& added = specification.templates.emplace_back(Template{{}, sharing, hidden});
    for (const auto& [kind, offset, view] : atoms)
      added.atoms.push_back({Atom::Kind(kind), offset, view});
  }
  for (const auto& groups : classes) {
    LabelClasses& added = specification.classes.emplace_back();
    for (size_t group = 0; group < groups.size(); ++group) {
      for (const Symbol label : groups[group]) added[label] = group;
    }
  }
  return specification;
}

py::dict Store(const Model& model) {
  py::dict arrays;
  model.Store().ForEachArray(
      [&](const char* name, auto& values) { arrays[name] = ToArray(values); });
  return arrays;
}

Model Restore(const Specification& specification, const py::dict& arrays) {
  Learned learned;
  learned.ForEachArray([&](const char* name, auto& values) {
    values = ToVector(arrays[name].cast<Array<std::decay_t<decltype(values[0])>>>());
  });
  const py::gil_scoped_release release;
  return Model::Restore(specification, std::move(learned));
}

// One fold model's weights, on their way between processes.
struct PackedWeights {
  std::vector<float> table;
  std::vector<uint64_t> keys;
  std::vector<float> values;
};
using TrainElsewhere = std::function<std::vector<PackedWeights>(int)>;

PackedWeights Pack(const Weights& weights) {
  PackedWeights packed{weights.table, {}, {}};
  HiddenLayer::Store(weights.hidden, packed.keys, packed.values);
  return packed;
}

std::vector<std::shared_ptr<Weights>> Unpack(std::vector<PackedWeights> fold_models) {
  std::vector<std::shared_ptr<Weights>> weights;
  for (auto& [table, keys, values] : fold_models) {
    weights.push_back(
        std::make_shared<Weights>(Weights{std::move(table), HiddenLayer::Restore(keys, values)}));
  }
  return weights;
}

// The loss that training descends, and its derivative by each weight of the table.
py::tuple LossAndGradient(const Model& model, const String& input, const String& output) {
  const LogLinear& log_linear = model.basis().log_linear;
  const Form x = model.corpus().Encode(input), y = model.corpus().Encode(output);
  const Weights& weights = model.weights();
  auto scored =
      log_linear.Score({x, 0, 1}, weights, model.fold(), Guidance::ForPredicting(weights));
  LogLinear::Gradient terms;
  const double loss = log_linear.Loss(scored, y.symbols, 0, terms);
  std::vector<double> gradient(weights.table_size());
  terms.ForEachWeight(scored, gradient.size(),
                      [&](size_t i, float value, bool) { gradient[i] += value; });
  return py::make_tuple(loss, ToArray(gradient));
}

template <class T>
py::array MatrixView(py::object owner, const std::vector<T>& values) {
  const py::ssize_t size = owner.cast<const Model&>().corpus().columns();
  return py::array_t<T>({size, size}, values.data(), owner);
}

void BindModel(py::module_& module) {
  py::class_<RowSource, std::shared_ptr<RowSource>>(module, "EditRows")
      .def(py::init(&ListedRows))
      .def(py::init(&PackedRows));
  py::class_<Specification>(module, "EditSpecification").def(py::init(&Specify));
  py::class_<Row, std::shared_ptr<Row>>(module, "EditCells");
  py::class_<RowContext, Row, std::shared_ptr<RowContext>>(module, "EditRow");

  py::class_<Model, std::shared_ptr<Model>>(module, "EditModel")
      .def(py::init(&Restore))
      .def("arrays", Store)
      .def("row",
           [](std::shared_ptr<Model> self, RowTuple row) {
             return std::make_shared<RowContext>(self, ToRow(std::move(row)));
           })
      .def_property_readonly("reliability",
                             [](py::object self) {
                               return MatrixView(
                                   self, self.cast<const Model&>().reliability().probabilities());
                             })
      .def_property_readonly("shared_rows",
                             [](py::object self) {
                               return MatrixView(
                                   self, self.cast<const Model&>().reliability().row_counts());
                             })
      .def_property_readonly("uses_analogy",
                             [](const Model& self) { return self.basis().uses_analogy; })
      .def_property_readonly("has_hidden_layer",
                             [](const Model& self) { return !self.weights().hidden.empty(); })
      .def_property_readonly("shares_weights",
                             [](const Model& self) { return self.basis().features.shares(); })
      .def("loss_and_gradient", LossAndGradient)
      .def(
          "transducer", [](const Model& self) { return ToTransducer(self, 0, 1); }, ReleaseGil())
      .def("unnormalized_log_weight",
           [](const Model& self, const String& input, const String& output) {
             const Form x = self.corpus().Encode(input), y = self.corpus().Encode(output);
             return UnnormalizedLogWeight(self, {x, 0, 1}, y.symbols);
           });

  py::class_<TrainingOptions>(module, "EditTrainingOptions")
      .def(py::init([](std::vector<double> sampling_weights, decltype(Edges::pairs) edges,
                       bool exclusive, uint64_t seed, double work, Analogy::Weights analogy,
                       Basis::MixingVector mixing, size_t max_visits_per_row) {
        return TrainingOptions{std::move(sampling_weights),
                               {std::move(edges), exclusive},
                               seed,
                               work,
                               std::move(analogy),
                               mixing,
                               max_visits_per_row};
      }));

  py::class_<Training>(module, "EditTraining")
      .def(py::init([](const Specification& specification, TrainingOptions options, int threads,
                       std::function<void(size_t, size_t)> progress, TrainElsewhere elsewhere) {
        options.threads = threads, options.progress = progress;
        if (elsewhere)
          options.train_elsewhere = [&](int count) { return Unpack(elsewhere(count)); };
        const py::gil_scoped_release release;
        return Training(specification, options);
      }))
      .def("fold_of", [](const Training& self, int item) { return self.folds().Of(item); })
      .def("fold_model", &Training::FoldModel, py::arg("fold") = Folds::kNone, ReleaseGil());

  py::class_<PackedWeights>(module, "EditWeights")
      .def(py::pickle(
          [](const PackedWeights& self) {
            return py::make_tuple(ToArray(self.table), ToArray(self.keys), ToArray(self.values));
          },
          [](const py::tuple& state) {
            return PackedWeights{ToVector(state[0].cast<Array<float>>()),
                                 ToVector(state[1].cast<Array<uint64_t>>()),
                                 ToVector(state[2].cast<Array<float>>())};
          }));
  module.def(
      "train_edit_fold_model",
      [](const Specification& specification, const TrainingOptions& options, int fold) {
        return Pack(*TrainFoldModel(specification, options, fold));
      },
      ReleaseGil());
}

void BindStringPriors(py::module_& module) {
  py::class_<StringPriors>(module, "StringPriors")
      .def(py::init<std::shared_ptr<Model>, bool>(), ReleaseGil());
  module.def("score_string_priors", [](const std::vector<PriorJob>& jobs, int threads) {
    return ToArrays(MapWithoutGil(jobs.size(), threads, [&](size_t i) {
      const auto [priors, kind, row, column, candidates] = jobs[i];
      return priors->Score(StringPriors::Kind(kind), *row, column, *candidates);
    }));
  });
}

}  // namespace
}  // namespace edit

void BindEdit(py::module_& module) {
  edit::BindModel(module);
  edit::BindStringPriors(module);
}

}  // namespace stringbp
