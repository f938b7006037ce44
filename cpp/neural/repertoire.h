// What neural factors know of a corpus besides their weights: its symbols, and its rewrites.
#pragma once

#include <vector>

#include "edit/model.h"
#include "edit/transducer/inventory.h"
#include "edit/transducer/slips.h"

namespace stringbp::neural {

// A string, in labels, with the columns that it comes from and goes to.
struct Query {
  int source, target;
  String text;
};

struct Repertoire {
  // The classes are induced unless they are given. The inventory starts empty.
  Repertoire(const edit::Specification& specification, edit::SymbolClasses broad_classes,
             edit::SymbolClasses fine_classes);

  // Aligns the examples, which should be in random order, and fills the inventory.
  void LearnRewrites(const std::vector<edit::Example>& examples, int threads);

  String Encode(StringView labels) const { return corpus.vocabulary().Encode(labels); }

  edit::Corpus corpus;
  edit::Inventory inventory;
  bool copies;
  std::vector<edit::Slips> slips;  // By target column.
};

}  // namespace stringbp::neural
