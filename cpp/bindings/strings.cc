// Strings and lists of them.
#include <algorithm>

#include "base/errors.h"
#include "base/log_math.h"
#include "bindings/bindings.h"
#include "lists/lists.h"

namespace stringbp {
namespace {

using namespace py::literals;

std::string Repr(py::handle value) { return py::repr(value).cast<std::string>().substr(0, 80); }

Kind KindOfText(py::handle text) {
  if (PyUnicode_Check(text.ptr())) return Kind::kChar;
  if (PyBytes_Check(text.ptr())) return Kind::kByte;
  if (PyTuple_Check(text.ptr())) return Kind::kToken;
  throw InputError("a string is a str, bytes or a tuple of tokens, not " + Repr(text));
}

// The bytes of a bytes object, or of a str in UTF-8.
std::string_view Bytes(py::handle text) {
  if (PyBytes_Check(text.ptr())) return py::reinterpret_borrow<py::bytes>(text);
  Py_ssize_t size;
  if (const char* data = PyUnicode_AsUTF8AndSize(text.ptr(), &size))
    return {data, static_cast<size_t>(size)};
  PyErr_Clear();
  throw InputError(Repr(text) + " has no UTF-8 encoding");
}

Symbol EncodeToken(py::handle token) {
  if (!PyUnicode_Check(token.ptr())) throw InputError("a token is a str, not " + Repr(token));
  return TokenLabel(Bytes(token));
}

// One label for each symbol, given as a token, a character or a byte's value; None is epsilon.
Array<uint32_t> Labels(const py::iterable& symbols, Kind kind) {
  std::vector<uint32_t> labels;
  for (const py::handle symbol : symbols) {
    if (symbol.is_none()) {
      labels.push_back(kEpsilon);
    } else if (kind == Kind::kToken) {
      labels.push_back(EncodeToken(symbol));
    } else if (kind == Kind::kByte && PyLong_Check(symbol.ptr())) {
      if (symbol < py::int_(0) || symbol > py::int_(255)) {
        throw InputError(Repr(symbol) + " is not a byte");
      }
      labels.push_back(kFirstByte + symbol.cast<int>());
    } else {
      const String string = Encode(symbol, kind);
      if (string.size() > 1) throw InputError(Repr(symbol) + " is more than one symbol");
      labels.push_back(string.empty() ? kEpsilon : string[0]);
    }
  }
  return ToArray(labels);
}

// The inverse of Labels.
py::list SymbolsOf(const Array<uint32_t>& labels) {
  py::list symbols;
  for (const Symbol label : ToVector(labels)) {
    if (label == kEpsilon) {
      symbols.append(py::none());
    } else if (KindOf(label) == Kind::kToken) {
      symbols.append(TokenText(label));
    } else if (KindOf(label) == Kind::kByte) {
      symbols.append(static_cast<int>(label - kFirstByte));
    } else {
      symbols.append(Decode({&label, 1}));
    }
  }
  return symbols;
}

std::vector<double> CheckedWeights(const Array<double>& log_weights, size_t count) {
  if (static_cast<size_t>(log_weights.size()) != count) {
    throw InputError("there are " + std::to_string(log_weights.size()) + " weights for " +
                     std::to_string(count) + " strings");
  }
  return ToVector(log_weights);
}

StringList MakeList(const py::iterable& texts, const std::optional<Array<double>>& log_weights,
                    std::optional<Kind> kind) {
  StringList list;
  for (const py::handle text : texts) list.Add(Encode(text, kind), 0);
  if (log_weights) list.log_weights = CheckedWeights(*log_weights, list.size());
  return MergeDuplicates(list);
}

py::list Texts(const StringList& list, std::optional<Kind> kind) {
  py::list texts(list.size());
  for (size_t i = 0; i < list.size(); ++i) texts[i] = Decode(list.strings[i], kind);
  return texts;
}

std::optional<Kind> KindOfList(const StringList& list) {
  for (const String& string : list.strings) {
    if (!string.empty()) return KindOf(string[0]);
  }
  return std::nullopt;
}

}  // namespace

String Encode(py::handle text, std::optional<Kind> kind) {
  const Kind own = KindOfText(text);
  const Kind wanted = kind.value_or(own);
  const size_t length = own == Kind::kChar ? PyUnicode_GET_LENGTH(text.ptr()) : py::len(text);
  if (length > 0 && own != wanted && !(own == Kind::kChar && wanted == Kind::kByte)) {
    const char* const names[] = {"a str", "a str or bytes", "a tuple of tokens"};
    throw InputError(std::string("expected ") + names[static_cast<int>(wanted)] + ", not " +
                     Repr(text));
  }
  String string;
  string.reserve(length);
  if (own == Kind::kToken) {
    for (const py::handle token : text) string.push_back(EncodeToken(token));
  } else if (wanted == Kind::kByte) {
    for (const unsigned char byte : Bytes(text)) string.push_back(kFirstByte + byte);
  } else {
    for (size_t i = 0; i < length; ++i) {
      string.push_back(kFirstChar + PyUnicode_READ_CHAR(text.ptr(), i));
    }
  }
  return string;
}

py::object Decode(StringView string, std::optional<Kind> kind) {
  if (!string.empty()) kind = KindOf(*std::max_element(string.begin(), string.end()));
  if (kind == Kind::kToken) {
    py::tuple tokens(string.size());
    for (size_t i = 0; i < string.size(); ++i) {
      const bool is_token = KindOf(string[i]) == Kind::kToken;
      tokens[i] = is_token ? py::str(TokenText(string[i])) : Decode(string.substr(i, 1));
    }
    return tokens;
  }
  if (kind == Kind::kByte) {
    std::string bytes;
    for (const Symbol symbol : string) bytes.push_back(static_cast<char>(symbol - kFirstByte));
    if (PyObject* text = PyUnicode_DecodeUTF8(bytes.data(), bytes.size(), nullptr)) {
      return py::reinterpret_steal<py::object>(text);
    }
    PyErr_Clear();
    return py::bytes(bytes);
  }
  String points(string);
  for (Symbol& point : points) point -= kFirstChar;
  PyObject* text = PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, points.data(), points.size());
  if (!text) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(text);
}

void BindStrings(py::module_& module) {
  module.def("kind_of", KindOfText);
  module.def("labels", Labels);
  module.def("symbols", SymbolsOf);
  module.def("singleton", [](py::handle text, std::optional<Kind> kind) {
    return StringList{{Encode(text, kind)}, {0.0}};
  });

  py::class_<StringList, SharedList>(module, "StringList")
      .def(py::init(&MakeList), "texts"_a = py::tuple(), "log_weights"_a = py::none(),
           "kind"_a = py::none())
      .def("__len__", &StringList::size)
      .def("texts", Texts, "kind"_a = py::none())
      .def("best", Best, ReleaseGil())
      .def("log_total", [](const StringList& list) { return LogSum(list.log_weights); })
      .def("with_log_weights",
           [](const StringList& list, const Array<double>& log_weights) {
             return StringList{list.strings, CheckedWeights(log_weights, list.size()),
                               list.proven_best};
           })
      .def_property_readonly("log_weights",
                             [](const StringList& list) { return ToArray(list.log_weights); })
      .def("plus", Sum)
      .def("lengths",
           [](const StringList& list) {
             std::vector<int64_t> lengths;
             for (const String& string : list.strings) lengths.push_back(string.size());
             return ToArray(lengths);
           })
      .def_property_readonly("kind", KindOfList)
      .def_readonly("proven_best", &StringList::proven_best)
      .def(py::pickle(
          [](const StringList& list) {
            return py::make_tuple(Texts(list, std::nullopt), ToArray(list.log_weights),
                                  KindOfList(list), list.proven_best);
          },
          [](const py::tuple& state) {
            StringList list = MakeList(state[0], state[1].cast<Array<double>>(),
                                       state[2].cast<std::optional<Kind>>());
            list.proven_best = state[3].cast<bool>();
            return list;
          }));

  py::class_<StringIndex>(module, "StringIndex")
      .def(py::init<const StringList&>(), py::keep_alive<1, 2>())
      .def("log_weights", [](const StringIndex& index, const StringList& candidates) {
        return ToArray(index.LogWeights(candidates));
      });
}

}  // namespace stringbp
