// The rows of related strings that a model learns from and draws analogies with.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "edit/data/symbol_classes.h"
#include "edit/data/vocabulary.h"

namespace stringbp::edit {

// A string in a corpus's vocabulary, with what comparisons need.
struct Form {
  String symbols;
  // A sum of one hash a symbol. Two pairs of forms that differ by the same edits have the same
  // difference of bags, which makes that difference a name for the edit script at no cost.
  uint32_t bag = 0;
  Symbol last_vowels[2] = {kOutside, kOutside};

  // Its first symbols, its last ones and their broad classes, with the outermost in the lowest
  // bits. Ends are compared in a few instructions, and without reading `symbols`. In a vocabulary
  // too large for these bits, some symbols look alike.
  static constexpr int kSymbolBits = 9, kPackedSymbols = 7, kClassBits = 3;
  uint64_t beginning = 0, ending = 0;
  uint32_t ending_classes = 0;
};

struct Cell {
  int column;
  Form form;
};

// Hashes of what conditions every edge of a row, such as its gender, in rising order.
using Categories = std::vector<uint32_t>;

// What is known of one item, in rising order of column.
struct Row {
  std::vector<Cell> cells;
  // Rows of one item are held out together, and are never each other's analogues.
  int item = -1;
  double weight = 1;
  Categories categories = {};

  const Form* Find(int column) const;
};

// A row as callers give it, in labels.
struct LabelledRow {
  std::vector<int> columns;
  std::vector<String> forms;
  int item = -1;
  double weight = 1;
  std::vector<std::string> categories = {};
};

// Rows that are handed over one at a time, so that they can stay in whatever form they have.
struct RowSource {
  size_t count = 0;
  // Calls its argument with each row in turn.
  std::function<void(const std::function<void(const LabelledRow&)>&)> for_each;
};

// A string to rewrite, with the columns that it comes from and goes to.
struct Task {
  const Form& input;
  int source, target;
  const Row* row = nullptr;  // Only its categories count.
};

// Two filled cells of one row of a corpus.
struct CellPair {
  int row, source, target;
};

// A column's grammatical features, as numbers in rising order; repeats count.
using Tags = std::vector<int>;

class EditCorpus {
 public:
  // Columns need not have cells: their tags relate them to those that do. The classes are induced
  // unless they are given.
  EditCorpus(std::vector<Tags> columns, const RowSource& rows, SymbolClasses broad_classes = {},
             SymbolClasses fine_classes = {});

  Form Encode(StringView labels) const { return Describe(vocabulary_.Encode(labels)); }
  Row Encode(const LabelledRow& row) const;

  int columns() const { return tags_.size(); }
  const std::vector<Row>& rows() const { return rows_; }
  const Vocabulary& vocabulary() const { return vocabulary_; }
  const SymbolClasses& broad_classes() const { return broad_classes_; }
  const SymbolClasses& fine_classes() const { return fine_classes_; }
  uint32_t BroadClass(Symbol symbol) const { return broad_classes_[Vocabulary::Known(symbol)]; }
  Symbol space() const { return space_; }
  size_t longest() const { return longest_; }  // The length of the longest form.

  // Null for an empty cell.
  const Form* form(int row, int column) const { return forms_[Index(row, column)]; }
  // Zero for an empty cell.
  uint32_t bag(int row, int column) const { return bags_[Index(row, column)]; }
  const uint32_t* bags(int column) const { return bags_.data() + Index(0, column); }  // By row.

  // The rows that fill a column, sorted by its forms read backwards or forwards.
  const std::vector<int>& by_suffix(int column) const { return by_suffix_[column]; }
  const std::vector<int>& by_prefix(int column) const;

  // The distinct symbols of a column's forms, in rising order.
  String Symbols(int column) const;

  size_t TagCount(int column) const { return tags_[column].size(); }
  // How many tags one column has and the other lacks, either way.
  int TagDistance(int first, int second) const;
  // Names the change of tags from source to target. Pairs with the same change are parallel.
  uint64_t TagChange(int source, int target) const { return tag_bags_[target] - tag_bags_[source]; }
  // The column that is to `other` as `target` is to `source`, or -1.
  int Parallel(int source, int target, int other) const;

  EditCorpus(const EditCorpus&) = delete;  // It points into its own rows.

 private:
  size_t Index(int row, int column) const { return column * rows_.size() + row; }
  Form Describe(String symbols) const;
  template <typename EncodeForm>
  Row Encode(const LabelledRow& row, EncodeForm encode) const;
  void InduceSymbolClasses();
  void IndexCells();

  std::vector<Tags> tags_;
  std::vector<uint64_t> tag_bags_;
  std::unordered_map<uint64_t, int> column_of_tags_;
  Vocabulary vocabulary_;
  SymbolClasses broad_classes_, fine_classes_;
  Symbol space_;
  size_t longest_ = 0;
  std::vector<Row> rows_;
  std::vector<const Form*> forms_;
  std::vector<uint32_t> bags_;
  std::vector<std::vector<int>> by_suffix_;
  // Only analogy needs these, so each is sorted on first use.
  mutable std::vector<std::vector<int>> by_prefix_;
  mutable std::vector<std::once_flag> has_by_prefix_;
};

inline bool SuffixOrder(StringView a, StringView b) {
  return std::lexicographical_compare(a.rbegin(), a.rend(), b.rbegin(), b.rend());
}

}  // namespace stringbp::edit
