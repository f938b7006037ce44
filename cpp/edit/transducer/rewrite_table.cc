#include "edit/transducer/rewrite_table.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/errors.h"
#include "base/parallel.h"
#include "edit/data/hashing.h"

namespace stringbp::edit {
namespace {

// The rewrites that a context lists. One that does not name the symbol must not list substitutions.
enum class Offers { kAny, kInsertions, kDeletion };

// So many rewrites, with the weights of their kinds, fill a feature's first cache line or two.
constexpr int kCommonRewrites = 8;

}  // namespace

String Padded(StringView word) { return kStart + String(word) + kEnd; }

// Calls visit(context, what it lists, how many of them to offer), the most telling context first.
template <typename Visit>
void RewriteTable::ForEachContext(StringView padded, int position, int source, int target,
                                  Visit visit) const {
  const Symbol symbol = Vocabulary::Known(padded[position]);
  const uint64_t pair = Mix(0, source, target);
  const bool is_mark = symbol == kStart || symbol == kEnd;
  visit(Mix(pair, 1, symbol), Offers::kAny, is_mark ? 32 : 10);
  if (symbol != kStart) {
    const Symbol neighbour = Vocabulary::Known(padded[is_mark ? position - 1 : position + 1]);
    visit(Mix(Mix(pair, 2, symbol), neighbour), Offers::kAny, 8);
  }
  if (corpus_.columns() > 2) {
    visit(Mix(corpus_.TagChange(source, target), 3, symbol), Offers::kAny, is_mark ? 8 : 3);
    visit(Mix(Mix(1, target), 4, symbol), Offers::kAny, is_mark ? 4 : 2);
    if (!corpus_.by_suffix(target).empty()) visit(Mix(Mix(1, source), 5, symbol), Offers::kAny, 1);
  }
  if (is_mark) return;
  visit(Mix(pair, 6, corpus_.BroadClass(symbol)), Offers::kInsertions, 2);
  if (local_) return;
  visit(Mix(pair, 7, padded.size() - position), Offers::kDeletion, 1);
  if (position <= 3) visit(Mix(pair, 8, position), Offers::kDeletion, 1);
}

std::vector<RewriteTable::Path> RewriteTable::NumberRewrites(const std::vector<CellPair>& examples,
                                                             const std::vector<Cuts>& alignments) {
  struct Tally {
    Rewrite rewrite;
    int uses, target;
    Symbol symbol;  // With the target, where it was first used.
  };
  std::vector<Tally> tallies{{{true, {}}, 0, 0, 0}, {{false, {}}, 0, 0, 0}};
  std::unordered_map<StringView, int> numbers[2] = {{{{}, kDelete}}, {{{}, kCopy}}};
  std::vector<Path> paths(examples.size());
  for (size_t i = 0; i < examples.size(); ++i) {
    CheckInterrupt();
    const auto [row, source, target] = examples[i];
    const String padded = Padded(corpus_.form(row, source)->symbols);
    const StringView output = corpus_.form(row, target)->symbols;
    paths[i].reserve(padded.size());
    for (size_t position = 0; position < padded.size(); ++position) {
      const int begin = position ? alignments[i][position - 1] : 0;
      const StringView written = output.substr(begin, alignments[i][position] - begin);
      const Symbol symbol = padded[position];
      const bool copies = !written.empty() && written[0] == symbol;
      const bool keeps = copies || symbol < kUnknown;
      const StringView inserted = written.substr(copies);
      const auto [found, is_new] = numbers[keeps].try_emplace(inserted, tallies.size());
      if (is_new) tallies.push_back({{keeps, String(inserted)}, 0, target, symbol});
      ++tallies[found->second].uses;
      paths[i].push_back(found->second);
    }
  }

  // Weights lie in the order of their rewrites. The commonest come first, and then those of one
  // symbol lie together, so that scoring a position touches few cache lines.
  std::vector<int> order(tallies.size()), renumbered(tallies.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin() + 2, order.end(),
                   [&](int a, int b) { return tallies[a].uses > tallies[b].uses; });
  const auto place = [&](int i) { return std::tie(tallies[i].target, tallies[i].symbol); };
  std::stable_sort(order.begin() + std::min<size_t>(kCommonRewrites, order.size()), order.end(),
                   [&](int a, int b) { return place(a) < place(b); });
  for (const int number : order) {
    renumbered[number] = rewrites_.size();
    rewrites_.push_back(std::move(tallies[number].rewrite));
  }
  for (Path& path : paths) {
    for (int& rewrite : path) rewrite = renumbered[rewrite];
  }
  return paths;
}

std::vector<RewriteTable::Path> RewriteTable::Learn(const std::vector<CellPair>& examples,
                                                    const std::vector<Cuts>& alignments,
                                                    Folds folds) {
  const std::vector<Path> paths = NumberRewrites(examples, alignments);
  Lists lists;
  for (size_t i = 0; i < examples.size(); ++i) {
    const auto [row, source, target] = examples[i];
    const int fold = folds.Of(corpus_.rows()[row].item);
    const String padded = Padded(corpus_.form(row, source)->symbols);
    for (size_t position = 0; position < padded.size(); ++position) {
      const int rewrite = paths[i][position];
      if (rewrite == kCopy) continue;
      ForEachContext(padded, position, source, target, [&](uint64_t context, Offers offers, int) {
        if (offers == Offers::kInsertions && !rewrites_[rewrite].keeps) return;
        if (offers == Offers::kDeletion && rewrite != kDelete) return;
        std::vector<Entry>& entries = lists[context];
        const auto found = std::find_if(entries.begin(), entries.end(), [&](const Entry& entry) {
          return entry.rewrite == rewrite;
        });
        if (found == entries.end()) return entries.push_back({rewrite, 1, fold});
        ++found->count;
        if (found->only_fold != fold) found->only_fold = Folds::kNone;
      });
    }
  }
  for (auto& [context, entries] : lists) {
    std::stable_sort(entries.begin(), entries.end(),
                     [](const Entry& a, const Entry& b) { return a.count > b.count; });
  }
  Index(lists);
  return paths;
}

void RewriteTable::Index(const Lists& lists) {
  for (const auto& [context, entries] : lists) {
    contexts_.push_back(context);
    first_entry_.Insert(context, entries_.size());
    entries_.insert(entries_.end(), entries.begin(), entries.end());
    entries_.push_back({kCopy, 0, Folds::kNone});
  }
  std::sort(contexts_.begin(), contexts_.end());
}

// The number of rewrites; for each, whether it keeps, its length and its symbols; then pairs of a
// context and a rewrite, most frequent first within a context.
std::vector<uint64_t> RewriteTable::Store() const {
  std::vector<uint64_t> stored{rewrites_.size()};
  for (const auto& [keeps, inserted] : rewrites_) {
    stored.insert(stored.end(), {keeps, inserted.size()});
    stored.insert(stored.end(), inserted.begin(), inserted.end());
  }
  for (const uint64_t context : contexts_) {
    for (uint32_t i = *first_entry_.Get(context); entries_[i].rewrite != kCopy; ++i) {
      stored.insert(stored.end(), {context, uint64_t(entries_[i].rewrite)});
    }
  }
  return stored;
}

void RewriteTable::Restore(const std::vector<uint64_t>& stored) {
  size_t next = 0;
  const auto read = [&](uint64_t least, uint64_t limit) {
    if (next == stored.size() || stored[next] < least || stored[next] >= limit) {
      throw InputError("the list of rewrites is damaged");
    }
    return stored[next++];
  };
  rewrites_.resize(read(2, stored.size()));
  for (auto& [keeps, inserted] : rewrites_) {
    keeps = read(0, 2);
    inserted.resize(read(0, stored.size()));
    for (Symbol& symbol : inserted) symbol = read(kFirstSymbol, corpus_.vocabulary().size());
  }
  Lists lists;
  while (next < stored.size()) {
    std::vector<Entry>& entries = lists[stored[next++]];
    entries.push_back({int(read(0, rewrites_.size())), 0, Folds::kNone});
  }
  Index(lists);
}

void RewriteTable::Options(StringView padded, int position, int source, int target, int fold,
                           std::vector<int>& options) const {
  options.assign(1, kCopy);
  ForEachContext(padded, position, source, target, [&](uint64_t context, Offers, int wanted) {
    const uint32_t* first = first_entry_.Get(context);
    if (!first) return;
    for (uint32_t i = *first; entries_[i].rewrite != kCopy; ++i) {
      const Entry& entry = entries_[i];
      if (fold != Folds::kNone && entry.only_fold == fold) continue;
      if (wanted-- == 0) break;
      if (std::find(options.begin(), options.end(), entry.rewrite) == options.end()) {
        options.push_back(entry.rewrite);
      }
    }
  });
}

}  // namespace stringbp::edit
