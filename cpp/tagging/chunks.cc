#include "tagging/chunks.h"

namespace stringbp::tagging {

Chunking FindChunks(const std::vector<ChunkMark>& marks, const std::vector<int32_t>& labels,
                    const Offsets& offsets) {
  const auto mark_at = [&](size_t token) {
    return marks.at(labels.at(token) == kNone ? marks.size() - 1 : labels[token]);
  };
  Chunking chunks;
  for (size_t sequence = 0; sequence + 1 < offsets.size(); ++sequence) {
    for (auto token = offsets[sequence], end = offsets[sequence + 1]; token < end; ++token) {
      const auto [kind, opens, closes] = mark_at(token);
      if (!closes && token + 1 < end) {
        const auto [next_kind, next_opens, next_closes] = mark_at(token + 1);
        if (next_kind == kind && !next_opens) continue;
      }
      chunks.cuts.push_back(token + 1);
      chunks.kinds.push_back(kind);
    }
  }
  return chunks;
}

size_t CountSharedChunks(const Chunking& one, const Chunking& other, int32_t outside) {
  size_t shared = 0;
  for (size_t i = 0, j = 0; i < one.kinds.size() && j < other.kinds.size();) {
    const auto end = one.cuts[i + 1], other_end = other.cuts[j + 1];
    shared += one.cuts[i] == other.cuts[j] && end == other_end && one.kinds[i] == other.kinds[j] &&
              one.kinds[i] != outside;
    i += end <= other_end;
    j += other_end <= end;
  }
  return shared;
}

}  // namespace stringbp::tagging
