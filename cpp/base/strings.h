// Strings as the core sees them: sequences of positive integer labels.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stringbp {

// Label 0 is epsilon and never occurs in a string. A symbol has one label in all machines.
using Symbol = char32_t;
using String = std::u32string;
using StringView = std::u32string_view;

// Distinct strings with their natural-log weights: a finite message, or a list of candidates.
struct StringList {
  std::vector<String> strings;
  std::vector<double> log_weights;
  // False for the result of a k-best search that ran out of budget and may have missed a string.
  bool proven_best = true;

  size_t size() const { return strings.size(); }
  void Add(String string, double log_weight) {
    strings.push_back(std::move(string));
    log_weights.push_back(log_weight);
  }
};

}  // namespace stringbp
