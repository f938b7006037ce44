// Reads chunks off labels, by the rules of the CoNLL-2000 shared task.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "tagging/corpus.h"

namespace stringbp::tagging {

// What a label says: its kind of chunk, and whether it always opens one and always closes one.
using ChunkMark = std::tuple<int32_t, bool, bool>;

// Chunk i has the tokens from cuts[i] up to cuts[i + 1].
struct Chunking {
  Offsets cuts = {0};
  std::vector<int32_t> kinds;
};

// `labels` are places in `marks`. kNone is taken for the last.
Chunking FindChunks(const std::vector<ChunkMark>& marks, const std::vector<int32_t>& labels,
                    const Offsets& offsets);

// How many chunks have the same ends and kind in both, leaving out those of the kind `outside`.
size_t CountSharedChunks(const Chunking& one, const Chunking& other, int32_t outside);

}  // namespace stringbp::tagging
