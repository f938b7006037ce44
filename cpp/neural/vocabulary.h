// What neural factors know of a corpus besides their weights: its symbols, and its rewrites.
#pragma once

#include <vector>

#include "edit/model.h"
#include "edit/transducer/edit_backoff.h"
#include "edit/transducer/rewrite_table.h"

namespace stringbp::neural {

// A string, in labels, with the columns that it comes from and goes to.
struct Query {
  int source, target;
  String text;
};

struct NetworkVocabulary {
  // The classes are induced unless they are given. The rewrite table starts empty.
  NetworkVocabulary(const edit::Specification& specification, edit::SymbolClasses broad_classes,
                    edit::SymbolClasses fine_classes);

  // Aligns the examples, which should be in random order, and fills the rewrite table.
  void LearnRewrites(const std::vector<edit::CellPair>& examples, int threads);

  String Encode(StringView labels) const { return corpus.vocabulary().Encode(labels); }

  edit::EditCorpus corpus;
  edit::RewriteTable rewrite_table;
  bool copies;
  std::vector<edit::EditBackoff> backoff;  // By target column.
};

}  // namespace stringbp::neural
