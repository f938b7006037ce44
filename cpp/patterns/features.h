// Pattern counts as features of strings of tokens.
#pragma once

#include <unordered_map>
#include <vector>

#include "base/strings.h"
#include "patterns/matcher.h"

namespace stringbp::patterns {

// Here a word or a class is numbered by its token label.
using Classes = std::unordered_map<Word, Word>;

class Features {
 public:
  Features(std::vector<Pattern> patterns, std::vector<double> log_weights, Classes target_classes,
           Classes source_classes);

  const std::vector<double>& log_weights() const { return log_weights_; }
  std::vector<Match> Count(StringView target, StringView source) const;

  // For each candidate, the log of the sum over the other variable's strings of their weight times
  // the pair's: exp(log_weights . Count). The candidates are targets, or else sources.
  std::vector<double> LogMessage(const StringList& others, const StringList& candidates,
                                 bool to_target) const;

 private:
  Matcher matcher_;
  std::vector<double> log_weights_;
  Classes target_classes_, source_classes_;
};

}  // namespace stringbp::patterns
