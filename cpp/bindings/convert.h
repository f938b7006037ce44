// How strings and arrays cross between Python and the core.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>
#include <vector>

#include "base/symbols.h"

namespace stringbp {

// The labels of a str, a bytes object or a tuple of tokens. If `kind` is given, the text must be
// of that kind, except that a str stands for its UTF-8 bytes too.
String Encode(pybind11::handle text, std::optional<Kind> kind = std::nullopt);

// A tuple if there is a token, else a str; bytes come back as bytes only if they are not UTF-8.
// `kind` matters only for the empty string.
pybind11::object Decode(StringView string, std::optional<Kind> kind = std::nullopt);

template <class T>
using Array = pybind11::array_t<T, pybind11::array::c_style | pybind11::array::forcecast>;

template <class T>
Array<T> ToArray(const std::vector<T>& values) {
  Array<T> array(values.size());
  std::copy(values.begin(), values.end(), array.mutable_data());
  return array;
}

// A list of arrays, as Factor.score_batch returns.
template <class T>
pybind11::list ToArrays(const std::vector<std::vector<T>>& rows) {
  pybind11::list arrays(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) arrays[i] = ToArray(rows[i]);
  return arrays;
}

template <class T>
std::vector<T> ToVector(const Array<T>& array) {
  return {array.data(), array.data() + array.size()};
}

}  // namespace stringbp

namespace pybind11::detail {

template <>
struct type_caster<stringbp::String> {
  PYBIND11_TYPE_CASTER(stringbp::String, const_name("Text"));

  bool load(handle text, bool) {
    value = stringbp::Encode(text);
    return true;
  }
  static handle cast(const stringbp::String& string, return_value_policy, handle) {
    return stringbp::Decode(string).release();
  }
};

// A kind is "char", "byte" or "token" in Python.
template <>
struct type_caster<stringbp::Kind> {
  PYBIND11_TYPE_CASTER(stringbp::Kind, const_name("Kind"));
  static constexpr const char* kNames[] = {"char", "byte", "token"};

  bool load(handle name, bool) {
    for (int kind = 0; kind < 3 && PyUnicode_Check(name.ptr()); ++kind) {
      value = static_cast<stringbp::Kind>(kind);
      if (PyUnicode_CompareWithASCIIString(name.ptr(), kNames[kind]) == 0) return true;
    }
    return false;
  }
  static handle cast(stringbp::Kind kind, return_value_policy, handle) {
    return PyUnicode_InternFromString(kNames[static_cast<int>(kind)]);
  }
};

}  // namespace pybind11::detail
