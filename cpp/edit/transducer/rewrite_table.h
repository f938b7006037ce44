// The rewrites that training has shown, and which of them each position of an input may choose.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "base/index_map.h"
#include "edit/data/corpus.h"
#include "edit/data/folds.h"

namespace stringbp::edit {

// What becomes of one position of the padded input: its symbol is kept or dropped, and a string is
// written after it. The two marks write nothing of their own, so they carry prefixes and suffixes.
struct Rewrite {
  bool keeps = true;
  String inserted;

  // What it writes at a symbol or mark. Unless the model `copies`, no symbol is kept.
  String Written(Symbol symbol, bool copies) const {
    return keeps && copies && symbol >= kUnknown ? symbol + inserted : inserted;
  }
};

inline constexpr int kCopy = 0;
inline constexpr int kDelete = 1;

String Padded(StringView word);

// An alignment: for each position of a padded input, the length of the output once it has written.
using Cuts = std::vector<int>;

class RewriteTable {
 public:
  // The rewrites, one a position, by which an example's source became its target.
  using Path = std::vector<int>;

  // A `local` rewrite table lets a position's choices depend on its neighbours alone.
  RewriteTable(const EditCorpus& corpus, bool local) : corpus_(corpus), local_(local) {}

  // Lists the aligned examples' rewrites by context, and returns their paths. Call it once.
  std::vector<Path> Learn(const std::vector<CellPair>& examples,
                          const std::vector<Cuts>& alignments, Folds folds);

  // All that Options needs without a fold, as numbers.
  std::vector<uint64_t> Store() const;
  void Restore(const std::vector<uint64_t>& stored);

  const Rewrite& operator[](int index) const { return rewrites_[index]; }
  size_t size() const { return rewrites_.size(); }

  // Replaces `options` with the choices at a position, kCopy first, as the fold model that leaves
  // out `fold` knows them.
  void Options(StringView padded, int position, int source, int target, int fold,
               std::vector<int>& options) const;

 private:
  struct Entry {
    int rewrite;
    int count;
    int only_fold;  // The fold that holds all its uses, or Folds::kNone.
  };

  using Lists = std::unordered_map<uint64_t, std::vector<Entry>>;

  void Index(const Lists& lists);

  template <typename Visit>
  void ForEachContext(StringView padded, int position, int source, int target, Visit visit) const;

  std::vector<Path> NumberRewrites(const std::vector<CellPair>& examples,
                                   const std::vector<Cuts>& alignments);

  const EditCorpus& corpus_;
  bool local_;
  std::vector<Rewrite> rewrites_;
  std::vector<uint64_t> contexts_;
  IndexMap first_entry_;  // Of each context.
  std::vector<Entry>
      entries_;  // Each context's, most frequent first, and then kCopy as an end mark.
};

}  // namespace stringbp::edit
