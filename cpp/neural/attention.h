// Hard monotonic attention (Aharoni and Goldberg 2017), summed over where the attention goes.
//
// With i symbols read and j written, a decoder steps to the next input symbol, copies this one and
// steps, or writes a symbol and stays. A step past the last symbol ends the output.
#pragma once

#include <optional>
#include <vector>

#include "base/random.h"
#include "neural/vocabulary.h"

namespace stringbp::neural {

// Actions are numbered so that the action that writes a symbol has that symbol's number.
enum Action { kStep, kCopy, kWrite };

// The log probability of writing `output` from `input`. The log probability of an action is at
// [(j * width + i) * 3 + action], where kWrite writes output[j]. Adds each action's expected use to
// the same place of `gradient`. O(|input| |output|).
double SumAlignments(StringView input, StringView output, const double* scores, size_t width,
                     double* gradient);

// A beam search over output prefixes, for many inputs at once. A prefix keeps the probability of
// each attended position, so a finished string's weight is exact.
class PrefixSearch {
 public:
  struct Prefix {
    int input;
    int parent;  // Its place among the prefixes of the step before.
    String written;
    std::vector<double> attention;  // By position; their sum is the prefix's probability.
  };

  // Finds about the `count` likeliest outputs of each input, and drops what falls below `beam`
  // times the best. With a `seed` it draws one output for each instead.
  PrefixSearch(std::shared_ptr<const NetworkVocabulary> vocabulary,
               const std::vector<String>& inputs, size_t count, double beam, size_t max_length,
               std::optional<uint64_t> seed);

  // The unfinished prefixes, which are all of one length, by input.
  const std::vector<Prefix>& prefixes() const { return prefixes_; }

  // Extends them by a symbol, given the probabilities at [prefix][position][action].
  void Advance(const float* probabilities, size_t width, size_t actions);

  // For each input, in labels, the best first.
  const std::vector<StringList>& finished() const { return finished_; }

 private:
  struct Extension {
    double weight;
    int parent;
    Symbol symbol;  // kEnd finishes the string.
  };

  void ListExtensions(int parent, const float* probabilities, size_t actions,
                      std::vector<Extension>& extensions);
  void Select(int input, std::vector<Extension>& extensions);

  std::shared_ptr<const NetworkVocabulary> vocabulary_;
  std::vector<String> inputs_;
  size_t count_, max_length_;
  double beam_;
  std::optional<Random> random_;
  std::vector<Prefix> prefixes_;
  std::vector<StringList> finished_;
};

}  // namespace stringbp::neural
