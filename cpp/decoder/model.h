// A trained decoder: several networks, of which every other one reads and writes backwards.
#pragma once

#include <memory>
#include <vector>

#include "decoder/network.h"

namespace stringbp::decoder {

// All that the networks of one decoder share.
struct Design {
  edit::Vocabulary vocabulary;
  PairHmm aligner;
  Actions actions;
  Shape shape;
};

// A string to rewrite, in labels.
struct Query {
  String input;
  Tags tags;
};

inline bool IsBackwards(size_t member) { return member % 2; }

inline String Directed(StringView word, bool backwards) {
  return backwards ? String(word.rbegin(), word.rend()) : String(word);
}

class Decoder {
 public:
  Decoder(std::shared_ptr<const Design> design, std::vector<Floats> members);

  // For each query about the `count` likeliest outputs of the first network of each direction,
  // down to `beam` times their best. Weights are the mean of those networks' probabilities.
  std::vector<StringList> Best(const std::vector<Query>& queries, size_t count, double beam,
                               int threads) const;

  // For each query, the mean over the networks of the log probability of each of its outputs. A
  // network sums the aligner's alignment and any that a narrow search finds. It drops a path that
  // falls below `floor`, and gives no output less than that.
  std::vector<std::vector<double>> Score(const std::vector<Query>& queries,
                                         const std::vector<const StringList*>& outputs,
                                         double floor, int threads) const;

 private:
  std::shared_ptr<const Design> design_;
  std::vector<Floats> members_;
};

}  // namespace stringbp::decoder
