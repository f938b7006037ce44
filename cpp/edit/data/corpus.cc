#include "edit/data/corpus.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/errors.h"
#include "base/symbols.h"
#include "edit/data/hashing.h"

namespace stringbp::edit {
namespace {

constexpr size_t kMaxGrid = 200'000'000;
constexpr size_t kFineClasses = 6;

}  // namespace

const Form* Row::Find(int column) const {
  const auto found = std::partition_point(cells.begin(), cells.end(),
                                          [&](const Cell& cell) { return cell.column < column; });
  return found != cells.end() && found->column == column ? &found->form : nullptr;
}

EditCorpus::EditCorpus(std::vector<Tags> columns, const std::vector<LabelledRow>& rows,
                       SymbolClasses broad_classes, SymbolClasses fine_classes)
    : tags_(std::move(columns)),
      broad_classes_(std::move(broad_classes)),
      fine_classes_(std::move(fine_classes)) {
  if (rows.size() * tags_.size() > kMaxGrid) {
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
  LearnSymbols(rows);
  for (const LabelledRow& row : rows) rows_.push_back(Encode(row));
  IndexCells();
}

void EditCorpus::LearnSymbols(const std::vector<LabelledRow>& rows) {
  // One form a row, from each column in turn: whole paradigms would only repeat their affixes.
  std::vector<String> sample;
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto& forms = rows[i].forms;
    for (size_t j = 0; j < forms.size(); ++j) {
      String word = vocabulary_.Learn(forms[j]);
      if (j == 0 || j == (i + 1) % forms.size()) sample.push_back(std::move(word));
    }
  }
  space_ = vocabulary_.Encode(String(1, kFirstChar + U' '))[0];
  if (broad_classes_.size() == vocabulary_.size() && fine_classes_.size() == vocabulary_.size()) {
    return;
  }
  const std::vector<StringView> words(sample.begin(), sample.end());
  broad_classes_ = InduceClasses(words, vocabulary_.size(), 2);
  fine_classes_ = InduceClasses(words, vocabulary_.size(), kFineClasses);
}

void EditCorpus::IndexCells() {
  forms_.resize(rows_.size() * tags_.size());
  bags_.resize(forms_.size());
  by_suffix_.resize(tags_.size());
  for (size_t row = 0; row < rows_.size(); ++row) {
    for (const auto& [column, form] : rows_[row].cells) {
      forms_[Index(row, column)] = &form;
      bags_[Index(row, column)] = form.bag;
      by_suffix_[column].push_back(row);
    }
  }
  by_prefix_ = by_suffix_;
  for (int column = 0; column < columns(); ++column) {
    const auto word = [&](int row) -> StringView { return form(row, column)->symbols; };
    std::stable_sort(by_suffix_[column].begin(), by_suffix_[column].end(),
                     [&](int a, int b) { return SuffixOrder(word(a), word(b)); });
    std::stable_sort(by_prefix_[column].begin(), by_prefix_[column].end(),
                     [&](int a, int b) { return word(a) < word(b); });
  }
}

Form EditCorpus::Describe(String symbols) const {
  Form form{std::move(symbols), 1};
  for (const Symbol symbol : form.symbols) {
    form.bag += 2 * Mix(0, symbol, 0);  // Stays odd, so never zero.
    if (BroadClass(symbol) == kVowel) {
      form.last_vowels[1] = std::exchange(form.last_vowels[0], symbol);
    }
  }
  return form;
}

Row EditCorpus::Encode(const LabelledRow& labelled) const {
  Row row{{}, labelled.item, labelled.weight};
  for (size_t i = 0; i < labelled.columns.size(); ++i) {
    const int column = labelled.columns[i];
    if (column < 0 || column >= columns()) throw InputError("a row names an unknown column");
    row.cells.push_back({column, Encode(labelled.forms.at(i))});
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
  std::set<Symbol> symbols;
  for (const int row : by_suffix_[column]) {
    const String& word = form(row, column)->symbols;
    symbols.insert(word.begin(), word.end());
  }
  return {symbols.begin(), symbols.end()};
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
