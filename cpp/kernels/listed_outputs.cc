#include "kernels/listed_outputs.h"

#include <algorithm>
#include <utility>

#include "base/append.h"
#include "base/parallel.h"
#include "lists/lists.h"

namespace stringbp {
namespace {

// A step follows an arc or copies a few symbols of an output. The fused kernels spend about as much
// on each input symbol as this many steps take.
constexpr int64_t kStepsPerSymbol = 16, kSpareSteps = 512, kSymbolsPerStep = 4;
constexpr int64_t kMaxSteps = 20'000'000;  // Limits the memory.

}  // namespace

// Walks the paths of one input after another, depth first.
class ListedOutputs::Walker {
 public:
  Walker(const Channel& channel, ListedOutputs& outputs)
      : channel_(channel), machine_(*channel.machine()), outputs_(outputs) {}

  // Returns false if it ran out of steps.
  bool Walk(const String& input, double log_weight) {
    if (!Number(input)) return true;
    const int64_t earned = std::min<int64_t>(kStepsPerSymbol * (input.size() + 1), unearned_);
    unearned_ -= earned;
    int64_t steps = steps_ + earned;
    const Side output = Opposite(channel_.input());
    const bool inserts = channel_.inserts();
    const Arc* const arcs = machine_.arcs.data();
    Path path{machine_.start, 0, 0, log_weight};
    while (true) {
      if (inserts) Postpone(channel_.Row(path.state, 0), path);
      Groups::Range row{};
      if (path.num_read < input.size()) {
        row = channel_.Row(path.state, symbols_[path.num_read++]);
      } else if (const double log_final = machine_.log_finals[path.state]; log_final != kLogZero) {
        Write(path.num_written, path.log_weight + log_final);
        steps -= path.num_written / kSymbolsPerStep;
      }
      if (row.size() > 1) Postpone({row.first + 1, row.last}, path);
      if (row.size() == 0) {
        if (forks_.empty()) break;
        Fork& fork = forks_.back();
        path = fork.path;
        row = fork.row;
        if (++fork.row.first == fork.row.last) forks_.pop_back();
      }
      if (--steps < 0) return false;
      const Arc& arc = arcs[*row.first];
      if (path.num_written == written_.size()) written_.resize(2 * written_.size());
      written_[path.num_written] = arc.*output;
      path.num_written += arc.*output != kEpsilon;
      path.state = arc.target;
      path.log_weight += arc.log_weight;
    }
    steps_ = steps;
    return true;
  }

 private:
  struct Path {
    State state;
    uint32_t num_read, num_written;
    double log_weight;
  };
  // Arcs that have yet to be followed. The path has read their symbol.
  struct Fork {
    Path path;
    Groups::Range row;
  };

  // Returns false if the channel does not know some symbol.
  bool Number(const String& input) {
    if (input.size() > symbols_.size()) symbols_.resize(input.size());
    for (size_t i = 0; i < input.size(); ++i) {
      symbols_[i] = channel_.input_symbols().Find(input[i]);
      if (symbols_[i] == SymbolIndex::kUnknown) return false;
    }
    return true;
  }

  void Postpone(Groups::Range row, Path path) {
    if (row.size() > 0) Append(forks_, {path, row});
  }

  void Write(size_t length, double log_weight) {
    Symbol* const symbols = outputs_.symbols_.Allocate(length);
    std::copy_n(written_.data(), length, symbols);
    outputs_.strings_.emplace_back(symbols, length);
    outputs_.log_weights_.push_back(log_weight);
  }

  const Channel& channel_;
  const Machine& machine_;
  ListedOutputs& outputs_;
  int64_t steps_ = kSpareSteps, unearned_ = kMaxSteps;
  std::vector<int32_t> symbols_;  // Of the input.
  std::vector<Symbol> written_ = std::vector<Symbol>(32);
  std::vector<Fork> forks_;
};

std::optional<ListedOutputs> ListedOutputs::Of(const Channel& channel, const StringList& inputs) {
  if (!channel.machine() || channel.inserts_without_end()) return std::nullopt;
  ListedOutputs outputs;
  Walker walker(channel, outputs);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (i % 256 == 255) CheckInterrupt();
    const double log_weight = inputs.log_weights[i];
    if (log_weight == kLogZero) continue;
    if (log_weight == kInfinity || !walker.Walk(inputs.strings[i], log_weight)) return std::nullopt;
  }
  outputs.MergeDuplicates();
  return outputs;
}

// The first of equal strings takes their weight, and the others get weight 0.
void ListedOutputs::MergeDuplicates() {
  const std::vector<uint32_t> firsts = FirstPlaces(strings_);
  for (size_t i = 0; i < firsts.size(); ++i) {
    if (firsts[i] == i) continue;
    double& sum = log_weights_[firsts[i]];
    sum = LogAdd(sum, std::exchange(log_weights_[i], kLogZero));
  }
}

StringList ListedOutputs::Best(size_t k) const { return BestOfViews(strings_, log_weights_, k); }

std::vector<double> ListedOutputs::LogWeights(const StringList& candidates) const {
  return StringIndex(strings_, log_weights_).LogWeights(candidates);
}

}  // namespace stringbp
