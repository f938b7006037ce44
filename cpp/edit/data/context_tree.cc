#include "edit/data/context_tree.h"

#include <utility>

#include "edit/data/vocabulary.h"

namespace stringbp::edit {
namespace {

// A number for each symbol, which its user leaves at zero. Clearing them all would cost more than
// counting a small node.
uint32_t* Scratch(size_t symbols) {
  thread_local std::vector<uint32_t> numbers;
  if (numbers.size() < symbols) numbers.resize(symbols);
  return numbers.data();
}

}  // namespace

ContextTree::ContextTree(String text, size_t depth)
    : text_(std::move(text)), depth_(depth), positions_(text_.size()) {
  size_t count = 0;
  for (size_t i = 0; i < text_.size(); ++i) {
    positions_[count] = i;
    count += text_[i] != kStart;
    symbols_ = std::max<Symbol>(symbols_, text_[i] + 1);
  }
  root_.end = count;
}

ContextTree::Tallies ContextTree::TallyAt(const Node& node, size_t back) const {
  uint32_t* counts = Scratch(symbols_);
  Tallies tallies;
  for (size_t i = node.begin, end = node.end; i < end; ++i) {
    const Symbol symbol = text_[positions_[i] - back];
    if (counts[symbol]++ == 0) tallies.push_back({symbol, 0});
  }
  for (auto& [symbol, count] : tallies) count = std::exchange(counts[symbol], 0);
  std::sort(tallies.begin(), tallies.end(), [](Tally a, Tally b) { return a.symbol < b.symbol; });
  return tallies;
}

void ContextTree::Count(Node& node, size_t length) const {
  node.followers = TallyAt(node, 0);
  if (length == depth_) return;
  node.earlier = TallyAt(node, length + 1);
  node.children = std::make_unique<Node[]>(node.earlier.size());
  const std::vector<uint32_t> own(positions_.begin() + node.begin, positions_.begin() + node.end);
  uint32_t* places = Scratch(symbols_);
  uint32_t place = node.begin;
  for (size_t i = 0; i < node.earlier.size(); ++i) {
    node.children[i].begin = places[node.earlier[i].symbol] = place;
    node.children[i].end = place += node.earlier[i].count;
  }
  for (const uint32_t position : own) positions_[places[text_[position - length - 1]]++] = position;
  for (const Tally& each : node.earlier) places[each.symbol] = 0;
}

}  // namespace stringbp::edit
