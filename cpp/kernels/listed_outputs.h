// A message through a transducer that gives each input only a few paths, as most rewrite grammars,
// analyzers and dictionaries do. To walk them all is exact, and quicker than bounds and a search.
#pragma once

#include <optional>
#include <vector>

#include "base/pool.h"
#include "base/strings.h"
#include "kernels/channel.h"

namespace stringbp {

class ListedOutputs {
 public:
  // Nothing if the walk takes more than a few steps for each input symbol. It gives up as soon as
  // the inputs so far have passed that rate.
  static std::optional<ListedOutputs> Of(const Channel& channel, const StringList& inputs);

  // As BestStrings and ScoreStrings.
  StringList Best(size_t k) const;
  std::vector<double> LogWeights(const StringList& candidates) const;

 private:
  class Walker;

  void MergeDuplicates();

  Pool<Symbol> symbols_;
  std::vector<StringView> strings_;
  std::vector<double> log_weights_;
};

}  // namespace stringbp
