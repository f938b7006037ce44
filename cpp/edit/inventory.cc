#include "edit/inventory.h"

#include <algorithm>
#include <numeric>

#include "base/errors.h"
#include "base/parallel.h"
#include "edit/hashing.h"

namespace stringbp::edit {
namespace {

// The rewrites that a context lists. One that does not name the symbol must not list substitutions.
enum class Offers { kAny, kInsertions, kDeletion };

// A rewrite as a string: whether it keeps its symbol, then what it inserts.
using RewriteKey = String;

std::vector<RewriteKey> RewritesOf(const std::vector<Edit>& edits, StringView x, StringView y,
                                   bool affixes) {
  std::vector<RewriteKey> keys(x.size() + 2, RewriteKey(1, true));
  size_t stem_begin = 0, stem_end = edits.size();
  if (affixes) {
    stem_begin = std::find(edits.begin(), edits.end(), Edit::kCopy) - edits.begin();
    stem_end = edits.rend() - std::find(edits.rbegin(), edits.rend(), Edit::kCopy);
  }
  size_t read = 0, written = 0;
  for (size_t i = 0; i < edits.size(); ++i) {
    const Edit edit = edits[i];
    const bool in_suffix = i >= stem_end || read == x.size();
    if (edit != Edit::kInsert) keys[++read][0] = edit == Edit::kCopy;
    if (edit == Edit::kSubstitute || edit == Edit::kInsert) {
      keys[in_suffix ? x.size() + 1 : i < stem_begin ? 0 : read] += y[written];
    }
    written += edit != Edit::kDelete;
  }
  return keys;
}

}  // namespace

String Padded(StringView word) { return kStart + String(word) + kEnd; }

// Calls visit(context, what it lists, how many of them to offer), the most telling context first.
template <typename Visit>
void Inventory::ForEachContext(StringView padded, int position, int source, int target,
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

std::vector<Inventory::Path> Inventory::NumberRewrites(const Aligner& aligner,
                                                       const std::vector<Example>& examples,
                                                       const HasAffixes& has_affixes, int threads) {
  std::vector<Path> paths(examples.size());
  const RewriteKey copy(1, true);
  std::unordered_map<RewriteKey, int> numbers{{copy, kCopy}, {RewriteKey(1, false), kDelete}};
  std::vector<int> uses(2);
  constexpr size_t kBlock = 4096;  // Bounds the memory that spelled-out rewrites take.
  std::vector<std::vector<RewriteKey>> block(kBlock);
  for (size_t begin = 0; begin < examples.size(); begin += kBlock) {
    const size_t size = std::min(kBlock, examples.size() - begin);
    ParallelFor(size, threads, [&](size_t i) {
      const auto [row, source, target] = examples[begin + i];
      const StringView x = corpus_.form(row, source)->symbols,
                       y = corpus_.form(row, target)->symbols;
      const std::vector<Edit> edits = aligner.Align(x, y);
      const bool copies = std::count(edits.begin(), edits.end(), Edit::kCopy) > 0;
      block[i] = RewritesOf(edits, x, y, has_affixes(examples[begin + i], copies));
    });
    for (size_t i = 0; i < size; ++i) {
      for (const RewriteKey& key : block[i]) {
        const int number =
            key == copy ? kCopy : numbers.try_emplace(key, uses.size()).first->second;
        uses.resize(numbers.size());
        ++uses[number];
        paths[begin + i].push_back(number);
      }
    }
  }

  // Frequent rewrites get low numbers, which puts their weights in one cache line.
  std::vector<int> order(uses.size()), renumbered(uses.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin() + 2, order.end(), [&](int a, int b) { return uses[a] > uses[b]; });
  for (size_t i = 0; i < order.size(); ++i) renumbered[order[i]] = i;
  rewrites_.resize(order.size());
  for (const auto& [key, number] : numbers) {
    rewrites_[renumbered[number]] = {key[0] != 0, key.substr(1)};
  }
  for (Path& path : paths) {
    for (int& rewrite : path) rewrite = renumbered[rewrite];
  }
  return paths;
}

std::vector<Inventory::Path> Inventory::Learn(const Aligner& aligner,
                                              const std::vector<Example>& examples,
                                              const HasAffixes& has_affixes, Folds folds,
                                              int threads) {
  const std::vector<Path> paths = NumberRewrites(aligner, examples, has_affixes, threads);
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

void Inventory::Index(const Lists& lists) {
  size_t size = 1;
  while (size <= 3 * lists.size()) size *= 2;
  slots_.resize(size);
  for (const auto& [context, entries] : lists) {
    const uint32_t begin = entries_.size();
    entries_.insert(entries_.end(), entries.begin(), entries.end());
    slots_[SlotOf(context)] = {context, begin, uint32_t(entries_.size())};
  }
}

size_t Inventory::SlotOf(uint64_t context) const {
  size_t i = (context >> 32) & (slots_.size() - 1);
  while (slots_[i].context != context && slots_[i].end > 0) i = (i + 1) & (slots_.size() - 1);
  return i;
}

// The number of rewrites; for each, whether it keeps, its length and its symbols; then pairs of a
// context and a rewrite, most frequent first within a context.
std::vector<uint64_t> Inventory::Store() const {
  std::vector<uint64_t> stored{rewrites_.size()};
  for (const auto& [keeps, inserted] : rewrites_) {
    stored.insert(stored.end(), {keeps, inserted.size()});
    stored.insert(stored.end(), inserted.begin(), inserted.end());
  }
  std::vector<Slot> slots = slots_;
  std::sort(slots.begin(), slots.end(), [](Slot a, Slot b) { return a.context < b.context; });
  for (const auto& [context, begin, end] : slots) {
    for (uint32_t i = begin; i < end; ++i)
      stored.insert(stored.end(), {context, uint64_t(entries_[i].rewrite)});
  }
  return stored;
}

void Inventory::Restore(const std::vector<uint64_t>& stored) {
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

void Inventory::Options(StringView padded, int position, int source, int target, int fold,
                        std::vector<int>& options) const {
  options.assign(1, kCopy);
  ForEachContext(padded, position, source, target, [&](uint64_t context, Offers, int wanted) {
    const Slot& slot = slots_[SlotOf(context)];
    for (uint32_t i = slot.begin; i < slot.end; ++i) {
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
