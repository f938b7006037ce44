#include "neural/attention.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/log_math.h"
#include "edit/alignment/edit_grid.h"
#include "lists/lists.h"

namespace stringbp::neural {

using edit::kEnd;
using edit::kFirstSymbol;

double SumAlignments(StringView input, StringView output, const double* scores, size_t width,
                     double* gradient) {
  static_assert(int(edit::Move::kFirst) == kStep && int(edit::Move::kBoth) == kCopy &&
                int(edit::Move::kSecond) == kWrite);
  const auto place = [&](int i, int j, edit::Move move) -> int {
    const bool is_barred = move == edit::Move::kBoth && input[i] != output[j];
    return is_barred ? edit::kNoMove : (j * width + i) * 3 + int(move);
  };
  edit::EditLattice grid;
  edit::BuildEditGrid(
      input.size(), output.size(), place, [&](int i) { return std::exp(scores[i]); }, grid);
  const int stop = place(input.size(), output.size(), edit::Move::kFirst);
  const double log_total = edit::Normalize(grid) + scores[stop];
  if (!gradient || log_total == kLogZero) return log_total;
  const std::vector<double> uses = edit::ArcPosteriors(grid);
  for (size_t i = 0; i < uses.size(); ++i) {
    if (grid.arcs[i].label != edit::kNoMove) gradient[grid.arcs[i].label] += uses[i];
  }
  gradient[stop] += 1;
  return log_total;
}

PrefixSearch::PrefixSearch(std::shared_ptr<const NetworkVocabulary> vocabulary,
                           const std::vector<String>& inputs, size_t count, double beam,
                           size_t max_length, std::optional<uint64_t> seed)
    : vocabulary_(std::move(vocabulary)),
      count_(count),
      max_length_(max_length),
      beam_(beam),
      finished_(inputs.size(), StringList{{}, {}, false}) {
  if (seed) random_.emplace(*seed);
  for (const String& input : inputs) {
    const int number = inputs_.size();
    inputs_.push_back(vocabulary_->Encode(input));
    prefixes_.push_back({number, number, {}, std::vector<double>(input.size() + 1)});
    prefixes_.back().attention[0] = 1;
  }
}

// Also lets the prefix's attention take any number of steps.
void PrefixSearch::ListExtensions(int parent, const float* probabilities, size_t actions,
                                  std::vector<Extension>& extensions) {
  auto& [number, grandparent, written, attention] = prefixes_[parent];
  const String& input = inputs_[number];
  const size_t first = extensions.size();
  for (Symbol symbol = kFirstSymbol; symbol < actions; ++symbol) {
    extensions.push_back({0, parent, symbol});
  }
  for (size_t i = 0; i <= input.size(); ++i) {
    const float* here = probabilities + i * actions;
    for (Symbol symbol = kFirstSymbol; symbol < actions; ++symbol) {
      extensions[first + symbol - kFirstSymbol].weight += attention[i] * here[symbol];
    }
    if (i == input.size()) break;
    attention[i + 1] += attention[i] * here[kStep];
    auto copy = std::find_if(extensions.begin() + first, extensions.end(),
                             [&](const Extension& each) { return each.symbol == input[i]; });
    if (copy == extensions.end()) copy = extensions.insert(copy, {0, parent, input[i]});
    copy->weight += attention[i] * here[kCopy];
  }
  if (written.size() == max_length_) extensions.resize(first);
  extensions.push_back(
      {attention.back() * probabilities[input.size() * actions + kStep], parent, kEnd});
}

void PrefixSearch::Select(int input, std::vector<Extension>& extensions) {
  if (random_) {
    double total = 0;
    for (const Extension& each : extensions) total += each.weight;
    double left = total * random_->Uniform();
    auto drawn = extensions.begin();
    while (drawn + 1 != extensions.end() && (left -= drawn->weight) >= 0) ++drawn;
    extensions = {*drawn};
    return;
  }
  // No completion outweighs its prefix, so a prefix must be able to beat what has finished.
  const std::vector<double>& found = finished_[input].log_weights;
  double best = found.empty() ? 0 : std::exp(found[0]);
  for (const Extension& each : extensions) best = std::max(best, each.weight);
  const double least = std::max(beam_ * best, found.size() < count_ ? 0 : std::exp(found.back()));
  extensions.erase(std::remove_if(extensions.begin(), extensions.end(),
                                  [&](const Extension& each) { return !(each.weight > least); }),
                   extensions.end());
  std::stable_sort(extensions.begin(), extensions.end(),
                   [](const Extension& a, const Extension& b) { return a.weight > b.weight; });
  extensions.resize(std::min(extensions.size(), count_ + 2));
}

void PrefixSearch::Advance(const float* probabilities, size_t width, size_t actions) {
  std::vector<Prefix> longer;
  std::vector<Extension> extensions;
  for (size_t next = 0; next < prefixes_.size();) {
    const int number = prefixes_[next].input;
    const String& input = inputs_[number];
    extensions.clear();
    for (; next < prefixes_.size() && prefixes_[next].input == number; ++next) {
      ListExtensions(next, probabilities + next * width * actions, actions, extensions);
    }
    Select(number, extensions);
    for (const auto& [weight, parent, symbol] : extensions) {
      const Prefix& prefix = prefixes_[parent];
      if (symbol == kEnd) {
        finished_[number].Add(vocabulary_->corpus.vocabulary().Decode(prefix.written),
                              std::log(weight));
        continue;
      }
      std::vector<double> attention(input.size() + 1);
      for (size_t i = 0; i <= input.size(); ++i) {
        const float* here = probabilities + (parent * width + i) * actions;
        if (symbol < actions) attention[i] += prefix.attention[i] * here[symbol];
        if (i < input.size() && input[i] == symbol) {
          attention[i + 1] += prefix.attention[i] * here[kCopy];
        }
      }
      longer.push_back({number, parent, prefix.written + symbol, std::move(attention)});
    }
    if (random_) continue;
    finished_[number] = Best(finished_[number], count_);
    finished_[number].proven_best = false;
  }
  prefixes_ = std::move(longer);
}

}  // namespace stringbp::neural
