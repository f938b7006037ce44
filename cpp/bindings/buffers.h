// Arrays that cross to and from Python without loading NumPy, for commands that must start quickly.
#pragma once

#include <vector>

#include "bindings/convert.h"

namespace stringbp {

// Returns use(first, size) for the values of a buffer. Only one of another type or layout is
// copied, by NumPy.
template <class T, class Use>
auto WithBuffer(pybind11::handle values, Use use) {
  if (PyObject_CheckBuffer(values.ptr())) {
    const auto buffer = pybind11::reinterpret_borrow<pybind11::buffer>(values).request();
    if (buffer.item_type_is_equivalent_to<T>() && PyBuffer_IsContiguous(buffer.view(), 'C') &&
        reinterpret_cast<uintptr_t>(buffer.ptr) % alignof(T) == 0) {
      return use(static_cast<const T*>(buffer.ptr), buffer.size);
    }
  }
  const auto array = ToVector(Array<T>(pybind11::reinterpret_borrow<pybind11::object>(values)));
  return use(array.data(), array.size());
}

// From a list or a buffer.
template <class T>
std::vector<T> FromBuffer(pybind11::handle values) {
  if (PyList_Check(values.ptr())) return values.cast<std::vector<T>>();
  return WithBuffer<T>(
      values, [](const T* first, size_t size) { return std::vector<T>(first, first + size); });
}

// An array.array.
template <class T>
pybind11::object ToBuffer(const std::vector<T>& values) {
  const pybind11::bytes content(reinterpret_cast<const char*>(values.data()),
                                values.size() * sizeof(T));
  return pybind11::module_::import("array").attr("array")(pybind11::format_descriptor<T>::format(),
                                                          content);
}

}  // namespace stringbp
