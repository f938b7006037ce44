#include "neural/vocabulary.h"

#include <utility>

#include "edit/training/preparation.h"

namespace stringbp::neural {

NetworkVocabulary::NetworkVocabulary(const edit::Specification& specification,
                                     edit::SymbolClasses broad_classes,
                                     edit::SymbolClasses fine_classes)
    : corpus(specification.columns, specification.rows, std::move(broad_classes),
             std::move(fine_classes)),
      rewrite_table(corpus, false),
      copies(specification.copies) {
  for (int column = 0; column < corpus.columns(); ++column) {
    backoff.push_back(edit::EditBackoff::Into(corpus, column, copies));
  }
}

void NetworkVocabulary::LearnRewrites(const std::vector<edit::CellPair>& examples, int threads) {
  const edit::Folds folds{edit::Folds::kMaxCount};
  edit::LearnRewrites(corpus, edit::FitAligner(corpus, examples), examples, folds, threads,
                      rewrite_table);
}

}  // namespace stringbp::neural
