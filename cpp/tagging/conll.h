// CoNLL column files and CoNLL-U: a token a line, and a blank line after each sequence.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tagging/corpus.h"
#include "tagging/vocabulary.h"

namespace stringbp::tagging {

// Tabs separate cells. Unless only they may, runs of spaces separate the cells of a line that has
// no tab. docs/tagging.md says which lines are comments.
class ConllFile {
 public:
  // `text` is UTF-8. By default only tabs separate if the first token has one. Errors begin with
  // "line N: ".
  ConllFile(std::string text, std::optional<bool> only_tabs);

  // The names of the columns, if the file declares them as CoNLL-U Plus does or its first token
  // has the ten of CoNLL-U. Then comments, multiword tokens and empty nodes are no tokens.
  const std::vector<std::string>& fields() const { return fields_; }
  bool has_tabs() const { return has_tabs_; }
  size_t width() const { return width_; }
  const Offsets& offsets() const { return offsets_; }
  size_t LineNumber(size_t token) const { return tokens_.at(token).number; }

  // For each token, its cells in these columns, joined by "+"; or by a tab, if a "+" within a cell
  // would hide where that cell ends.
  Column Read(const std::vector<size_t>& columns) const;

  // The text with each token's label in place of its cell in `column`, or after its last cell if
  // `column` is the width. All other bytes are kept.
  std::string WithLabels(const std::vector<std::string>& names, const std::vector<int32_t>& labels,
                         size_t column) const;

 private:
  struct Line {
    size_t begin;
    uint32_t size, number;
  };
  std::string_view Text(const Line& line) const { return {text_.data() + line.begin, line.size}; }
  std::vector<Line> Lines() const;
  char SeparatorOf(std::string_view line) const;
  void Split(std::string_view line, std::vector<std::string_view>& cells) const;
  void FindLayout(const std::vector<Line>& lines);
  bool IsComment(std::string_view line, size_t num_cells) const;
  void EndSequence();
  void AddToken(const Line& line, const std::vector<std::string_view>& cells);

  std::string text_;
  std::vector<Line> tokens_;
  Offsets offsets_ = {0};
  size_t width_ = 0;
  std::optional<bool> only_tabs_;
  bool has_tabs_ = false;
  std::vector<std::string> fields_;
  std::optional<size_t> id_column_;
  bool is_numbered_ = false;  // Whether every token starts with a number, so that none is a #.
};

}  // namespace stringbp::tagging
