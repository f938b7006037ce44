// How sequences reach a tagger: as feature dictionaries, as rows of columns, or as a CoNLL file.
#include <cmath>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/errors.h"
#include "base/parallel.h"
#include "bindings/bindings.h"
#include "bindings/buffers.h"
#include "tagging/conll.h"
#include "tagging/templates.h"

namespace stringbp {
namespace {

using namespace tagging;

[[noreturn]] void Reject(py::handle found, const std::string& expected) {
  PyErr_Clear();
  const py::str shown = py::module_::import("reprlib").attr("repr")(found);
  throw InputError("expected " + expected + ", not " + std::string(shown));
}

std::string_view Utf8(py::handle text, const char* expected) {
  Py_ssize_t size;
  const char* data =
      PyUnicode_Check(text.ptr()) ? PyUnicode_AsUTF8AndSize(text.ptr(), &size) : nullptr;
  if (!data) Reject(text, expected);
  return {data, size_t(size)};
}

py::iterator Elements(py::handle list, const char* expected) {
  PyObject* object = list.ptr();
  const bool is_no_list = PyUnicode_Check(object) || PyBytes_Check(object) || PyDict_Check(object);
  PyObject* iterator = is_no_list ? nullptr : PyObject_GetIter(object);
  if (!iterator) Reject(list, expected);
  return py::reinterpret_steal<py::iterator>(iterator);
}

// Calls read(token) for each token of each sequence, and says where any InputError arose.
template <class Read>
py::object ReadSequences(py::handle sequences, Read read) {
  Offsets offsets = {0};
  for (const py::handle sequence : Elements(sequences, "a list of sequences")) {
    CheckInterrupt();
    int64_t count = 0;
    try {
      for (const py::handle token : Elements(sequence, "a list with an element for each token")) {
        read(token);
        ++count;
      }
    } catch (const InputError& error) {
      throw InputError("sequence " + std::to_string(offsets.size() - 1) + ", token " +
                       std::to_string(count) + ": " + error.what());
    }
    offsets.push_back(offsets.back() + count);
  }
  return ToBuffer(offsets);
}

// Reads a token as python-crfsuite does: a dict of strings, numbers, lists and dicts, or a list of
// names.
class FeatureReader {
 public:
  explicit FeatureReader(ItemBuilder& items) : items_(items) {}

  void ReadToken(py::handle token) {
    name_.clear();
    ReadGroup(token, 0);
    items_.Close();
  }

 private:
  void ReadGroup(py::handle group, int depth) {
    constexpr int kMaxDepth = 32;
    if (depth > kMaxDepth) throw InputError("the features are nested too deeply");
    const size_t prefix = name_.size();
    const auto extend = [&](py::handle part) {
      name_.resize(prefix);
      name_ += Utf8(part, "a str to name a feature");
    };
    if (PyDict_Check(group.ptr())) {
      PyObject *key, *value;
      for (Py_ssize_t place = 0; PyDict_Next(group.ptr(), &place, &key, &value);) {
        extend(key);
        ReadValue(py::reinterpret_borrow<py::object>(value), depth);
      }
      return;
    }
    for (const py::handle part :
         Elements(group, "a dict or a list of features (for words, give the tagger templates)")) {
      extend(part);
      items_.Add(name_);
    }
  }

  void ReadValue(py::handle value, int depth) {
    PyObject* object = value.ptr();
    if (PyUnicode_Check(object)) {
      name_ += kNameSeparator;
      items_.Add(name_ += Utf8(value, "valid Unicode"));
    } else if (PyDict_Check(object) || PyList_Check(object) || PyTuple_Check(object) ||
               PyAnySet_Check(object)) {
      name_ += kNameSeparator;
      ReadGroup(value, depth + 1);
    } else {
      constexpr double kMaxValue = 1e15;  // Sums of its square still fit in a float.
      const double number = PyFloat_AsDouble(object);
      if ((number == -1 && PyErr_Occurred()) || !(std::abs(number) <= kMaxValue)) {
        const std::string key = name_.substr(name_.rfind(kNameSeparator) + 1);
        Reject(value, "a str, a bool or a number within 1e15 for the feature '" + key + "'");
      }
      if (number != 0) items_.Add(name_, number);
    }
  }

  ItemBuilder& items_;
  std::string name_;
};

py::tuple ReadFeatures(py::handle sequences, Vocabulary& names, bool grow) {
  ItemBuilder items({&names, grow});
  FeatureReader reader(items);
  const auto offsets = ReadSequences(sequences, [&](py::handle token) { reader.ReadToken(token); });
  return py::make_tuple(items.Finish(), offsets);
}

// A token is a str, or a tuple or list of them with one for each column.
py::tuple ReadColumns(py::handle sequences) {
  std::vector<Column> columns;
  const auto offsets = ReadSequences(sequences, [&](py::handle token) {
    const bool is_row = PyTuple_Check(token.ptr()) || PyList_Check(token.ptr());
    const size_t width = is_row ? py::len(token) : 1;
    if (columns.empty()) columns.resize(std::max<size_t>(width, 1));
    if (width != columns.size()) Reject(token, std::to_string(columns.size()) + " columns");
    for (size_t i = 0; i < width; ++i) {
      columns[i].Add(Utf8(is_row ? PySequence_Fast_GET_ITEM(token.ptr(), i) : token, "a str"));
    }
  });
  return py::make_tuple(std::move(columns), offsets);
}

template <class Text>
py::list Texts(const Vocabulary& vocabulary) {
  py::list texts(vocabulary.size());
  for (size_t id = 0; id < vocabulary.size(); ++id) texts[id] = Text(vocabulary[id]);
  return texts;
}

void BindTexts(py::module_& module) {
  py::class_<Vocabulary>(module, "Vocabulary")
      .def(py::init())
      .def(py::init([](py::handle text, py::handle ends) {
        return WithBuffer<uint8_t>(text, [&](const uint8_t* bytes, size_t size) {
          return Vocabulary(std::string(reinterpret_cast<const char*>(bytes), size),
                            FromBuffer<uint32_t>(ends));
        });
      }))
      .def("__len__", &Vocabulary::size)
      .def("entries", Texts<py::bytes>)
      .def("select", [](const Vocabulary& self,
                        const Array<int32_t>& ids) { return self.Select(ToVector(ids)); })
      .def("arrays", [](const Vocabulary& self) {
        const auto* text = reinterpret_cast<const uint8_t*>(self.text().data());
        return py::make_tuple(Array<uint8_t>(self.text().size(), text), ToArray(self.ends()));
      });

  py::class_<Column>(module, "Column")
      .def(py::init([](const py::iterable& texts) {
        Column column;
        for (const py::handle text : texts) column.Add(Utf8(text, "a str"));
        return column;
      }))
      .def("texts", [](const Column& self) { return Texts<py::str>(self.texts); })
      .def("ids", [](const Column& self) { return ToBuffer(self.ids); })
      .def("through",
           [](const Column& self, const Column& image) {
             Column result{image.texts, self.ids};
             for (int32_t& id : result.ids) id = image.ids.at(id);
             return result;
           })
      .def("spans", [](const Column& self, const Array<int64_t>& offsets, size_t max_length) {
        return SpanColumns(self, ToVector(offsets), max_length);
      });

  py::class_<ConllFile>(module, "ConllFile")
      .def(py::init<std::string, std::optional<bool>>(), ReleaseGil())
      .def_property_readonly("fields", &ConllFile::fields)
      .def_property_readonly("has_tabs", &ConllFile::has_tabs)
      .def_property_readonly("width", &ConllFile::width)
      .def("offsets", [](const ConllFile& self) { return ToBuffer(self.offsets()); })
      .def("line_number", &ConllFile::LineNumber)
      .def("read", &ConllFile::Read, ReleaseGil())
      .def("with_labels", [](const ConllFile& self, const std::vector<std::string>& names,
                             py::handle labels, size_t column) {
        return self.WithLabels(names, FromBuffer<int32_t>(labels), column);
      });
}

}  // namespace

void BindTaggingInputs(py::module_& module) {
  BindTexts(module);
  py::class_<Items, std::shared_ptr<Items>>(module, "Items")
      .def("sizes",
           [](const Items& self) {
             Array<double> sizes(self.size());
             for (size_t item = 0; item < self.size(); ++item) {
               double& size = sizes.mutable_data()[item] = 0;
               for (auto i = self.starts[item]; i < self.starts[item + 1]; ++i)
                 size += self.Value(i);
             }
             return sizes;
           })
      .def("discard",
           [](Items& self) {
             self = Items();
#ifdef __GLIBC__
             malloc_trim(0);  // Or other threads could not reuse what this one has freed.
#endif
           })
      .def("has_negative_value",
           [](const Items& self) {
             return std::any_of(self.values.begin(), self.values.end(),
                                [](float x) { return x < 0; });
           })
      .def("with_values", [](const Items& self, const std::vector<std::string>& keys,
                             const Array<float>& values, Vocabulary& names, bool grow) {
        if (size_t(values.size()) != self.size() * keys.size())
          throw InputError("expected a row of values for each item");
        std::vector<int32_t> attributes;
        for (const std::string& key : keys) attributes.push_back(Namer{&names, grow}(key));
        return WithValues(self, attributes, values.data());
      });

  module.def("read_features", ReadFeatures);
  module.def("read_columns", ReadColumns);
  module.def("expand_templates",
             [](const std::vector<std::pair<std::string, decltype(Template::cells)>>& patterns,
                const std::vector<std::pair<const Column*, const Column*>>& columns,
                py::handle bounds, Vocabulary& names, bool grow) {
               const auto offsets = FromBuffer<int64_t>(bounds);
               std::vector<Template> templates;
               for (const auto& [name, cells] : patterns) templates.push_back({name, cells});
               std::vector<View> views;
               for (const auto& [column, image] : columns) views.push_back({column, image});
               const py::gil_scoped_release release;
               return Expand(templates, views, offsets, {&names, grow});
             });
}

}  // namespace stringbp
