// Expands feature templates over columns of text.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "tagging/corpus.h"
#include "tagging/vocabulary.h"

namespace stringbp::tagging {

// A column seen through a function of its texts, such as their last three letters.
struct View {
  const Column* column;
  const Column* image;  // The function's value for each of the column's distinct texts.
};

// Names an attribute by what some views show at some distances from the position.
struct Template {
  std::string name;
  std::vector<std::pair<int, int>> cells;  // Each is a view's number and a distance.
};

// An item for each position. Views show the empty text beyond the ends of a sequence, and a
// template says nothing where a column has kNone.
Items Expand(const std::vector<Template>& templates, const std::vector<View>& views,
             const Offsets& offsets, Namer namer);

// The text of each span, with spaces between its words, and its length in words. Spans are
// numbered as in Corpus, and have kNone if they would start before their sequence.
std::pair<Column, Column> SpanColumns(const Column& words, const Offsets& offsets,
                                      size_t max_length);

}  // namespace stringbp::tagging
