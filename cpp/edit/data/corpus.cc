#include "edit/data/corpus.h"

#include <algorithm>
#include <utility>

#include "base/errors.h"
#include "base/radix_sort.h"
#include "base/symbols.h"
#include "edit/data/hashing.h"

namespace stringbp::edit {
namespace {

constexpr size_t kMaxGrid = 200'000'000;
constexpr size_t kFineClasses = 6;

// Sorts rows by their words, which symbols(row) gives as a pair of iterators, and equal ones by
// their numbers. A word's first few symbols are packed into one key, which settles most
// comparisons.
template <typename SymbolsOf>
void SortRows(std::vector<int>& rows, Symbol vocabulary_size, SymbolsOf symbols) {
  int width = 1;
  while (vocabulary_size >> width) ++width;
  struct Keyed {
    uint64_t key;
    int row;
  };
  std::vector<Keyed> keyed;
  keyed.reserve(rows.size());
  for (const int row : rows) {
    auto [next, end] = symbols(row);
    uint64_t key = 0;
    for (int shift = 64 - width; shift >= 0 && next != end; shift -= width)
      key |= uint64_t{*next++} << shift;
    keyed.push_back({key, row});
  }
  RadixSort(
      keyed, [](const Keyed& each) { return each.key; },
      [&](const Keyed& a, const Keyed& b) {
        if (a.key != b.key) return a.key < b.key;
        const auto [a_begin, a_end] = symbols(a.row);
        const auto [b_begin, b_end] = symbols(b.row);
        const auto [x, y] = std::mismatch(a_begin, a_end, b_begin, b_end);
        if (y == b_end) return x == a_end && a.row < b.row;
        return x == a_end || *x < *y;
      });
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = keyed[i].row;
}

}  // namespace

const Form* Row::Find(int column) const {
  const auto found = std::partition_point(cells.begin(), cells.end(),
                                          [&](const Cell& cell) { return cell.column < column; });
  return found != cells.end() && found->column == column ? &found->form : nullptr;
}

EditCorpus::EditCorpus(std::vector<Tags> columns, const RowSource& rows,
                       SymbolClasses broad_classes, SymbolClasses fine_classes)
    : tags_(std::move(columns)),
      broad_classes_(std::move(broad_classes)),
      fine_classes_(std::move(fine_classes)),
      by_prefix_(tags_.size()),
      has_by_prefix_(tags_.size()) {
  if (rows.count * tags_.size() > kMaxGrid) {
    throw BudgetError("rows times columns is over 200 million: train on fewer rows");
  }
  for (size_t column = 0; column < tags_.size(); ++column) {
    std::sort(tags_[column].begin(), tags_[column].end());
    uint64_t bag = 0;
    for (const int tag : tags_[column]) bag += Mix(1, tag, 1);
    // A column without tags, or with another's, is parallel to nothing.
    if (bag == 0 || !column_of_tags_.try_emplace(bag, column).second) bag = Mix(2, column, 1);
    tag_bags_.push_back(bag);
  }
  rows_.reserve(rows.count);
  rows.for_each([&](const LabelledRow& row) {
    rows_.push_back(
        Encode(row, [&](StringView labels) { return Form{vocabulary_.Learn(labels)}; }));
  });
  space_ = vocabulary_.Encode(String(1, kFirstChar + U' '))[0];
  if (broad_classes_.size() != vocabulary_.size() || fine_classes_.size() != vocabulary_.size()) {
    InduceSymbolClasses();
  }
  IndexCells();
}

void EditCorpus::InduceSymbolClasses() {
  // One form a row, from each column in turn: whole paradigms would only repeat their affixes.
  std::vector<StringView> words;
  for (size_t i = 0; i < rows_.size(); ++i) {
    const std::vector<Cell>& cells = rows_[i].cells;
    for (size_t j = 0; j < cells.size(); ++j) {
      if (j == 0 || j == (i + 1) % cells.size()) words.push_back(cells[j].form.symbols);
    }
  }
  broad_classes_ = InduceClasses(words, vocabulary_.size(), 2);
  fine_classes_ = InduceClasses(words, vocabulary_.size(), kFineClasses);
}

void EditCorpus::IndexCells() {
  forms_.resize(rows_.size() * tags_.size());
  bags_.resize(forms_.size());
  by_suffix_.resize(tags_.size());
  for (size_t row = 0; row < rows_.size(); ++row) {
    for (auto& [column, form] : rows_[row].cells) {
      form = Describe(std::move(form.symbols));
      forms_[Index(row, column)] = &form;
      bags_[Index(row, column)] = form.bag;
      by_suffix_[column].push_back(row);
      longest_ = std::max(longest_, form.symbols.size());
    }
  }
  for (int column = 0; column < columns(); ++column) {
    SortRows(by_suffix_[column], vocabulary_.size(), [&](int row) {
      const String& word = form(row, column)->symbols;
      return std::pair(word.rbegin(), word.rend());
    });
  }
}

const std::vector<int>& EditCorpus::by_prefix(int column) const {
  std::call_once(has_by_prefix_[column], [&] {
    SortRows(by_prefix_[column] = by_suffix_[column], vocabulary_.size(), [&](int row) {
      const String& word = form(row, column)->symbols;
      return std::pair(word.begin(), word.end());
    });
  });
  return by_prefix_[column];
}

Form EditCorpus::Describe(String symbols) const {
  Form form{std::move(symbols), 1};
  int place = 0;
  for (const Symbol symbol : form.symbols) {
    const uint64_t field = Vocabulary::Known(symbol) % (1 << Form::kSymbolBits);
    if (place < Form::kPackedSymbols) form.beginning |= field << Form::kSymbolBits * place++;
    form.ending = form.ending << Form::kSymbolBits | field;
    form.ending_classes = form.ending_classes << Form::kClassBits | BroadClass(symbol);
    form.bag += 2 * Mix(0, symbol, 0);  // Stays odd, so never zero.
    if (BroadClass(symbol) == kVowel) {
      form.last_vowels[1] = std::exchange(form.last_vowels[0], symbol);
    }
  }
  return form;
}

Row EditCorpus::Encode(const LabelledRow& labelled) const {
  return Encode(labelled, [&](StringView labels) { return Encode(labels); });
}

template <typename EncodeForm>
Row EditCorpus::Encode(const LabelledRow& labelled, EncodeForm encode) const {
  Row row{{}, labelled.item, labelled.weight};
  row.cells.reserve(labelled.columns.size());
  for (size_t i = 0; i < labelled.columns.size(); ++i) {
    const int column = labelled.columns[i];
    if (column < 0 || column >= columns()) throw InputError("a row names an unknown column");
    row.cells.push_back({column, encode(labelled.forms.at(i))});
  }
  for (const std::string& category : labelled.categories) {
    uint64_t hash = 0;
    for (const unsigned char byte : category) hash = Mix(hash, byte);
    row.categories.push_back(hash >> 32);
  }
  std::sort(row.categories.begin(), row.categories.end());
  std::sort(row.cells.begin(), row.cells.end(),
            [](const Cell& a, const Cell& b) { return a.column < b.column; });
  return row;
}

String EditCorpus::Symbols(int column) const {
  std::vector<char> is_used(vocabulary_.size());
  for (size_t row = 0; row < rows_.size(); ++row) {
    if (const Form* cell = form(row, column)) {
      for (const Symbol symbol : cell->symbols) is_used[symbol] = true;
    }
  }
  String symbols;
  for (Symbol symbol = 0; symbol < is_used.size(); ++symbol) {
    if (is_used[symbol]) symbols += symbol;
  }
  return symbols;
}

int EditCorpus::TagDistance(int first, int second) const {
  const Tags &a = tags_[first], &b = tags_[second];
  int shared = 0;
  for (size_t i = 0, j = 0; i < a.size() && j < b.size();) {
    const int left = a[i], right = b[j];
    shared += left == right, i += left <= right, j += right <= left;
  }
  return a.size() + b.size() - 2 * shared;
}

int EditCorpus::Parallel(int source, int target, int other) const {
  const auto found = column_of_tags_.find(tag_bags_[other] + TagChange(source, target));
  return found == column_of_tags_.end() ? -1 : found->second;
}

}  // namespace stringbp::edit
