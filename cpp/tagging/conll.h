// CoNLL column files and CoNLL-U: a token a line, and a blank line after each sequence.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tagging/corpus.h"
#include "tagging/vocabulary.h"

namespace stringbp::tagging {

// Tabs separate the cells of a line that has a tab, and runs of spaces those of any other. Where
// the tokens have tabs, a line that has none and starts with # is a comment.
class ConllFile {
 public:
  // `text` is UTF-8. Errors begin with "line N: ".
  explicit ConllFile(std::string text);

  // Whether the first token has the ten fields of CoNLL-U. Then comments, multiword tokens and
  // empty nodes are no tokens.
  bool is_conllu() const { return is_conllu_; }
  size_t width() const { return width_; }
  const Offsets& offsets() const { return offsets_; }
  size_t LineNumber(size_t token) const { return tokens_.at(token).number; }

  // For each token, its cells in these columns, joined by "+".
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
  void AddToken(const Line& line, const std::vector<std::string_view>& cells);

  std::string text_;
  std::vector<Line> tokens_;
  Offsets offsets_ = {0};
  size_t width_ = 0;
  bool is_conllu_ = false;
};

}  // namespace stringbp::tagging
