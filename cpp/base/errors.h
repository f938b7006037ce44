// The errors that the core raises on purpose. Each has a namesake in stringbp/errors.py.
#pragma once

#include <stdexcept>

namespace stringbp {

// An argument or a file is malformed.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A sum that was asked for is infinite.
struct DivergenceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Every string has weight zero where a distribution is needed.
struct ImpossibleError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// An operation would pass its stated limit on time or memory.
struct BudgetError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace stringbp
