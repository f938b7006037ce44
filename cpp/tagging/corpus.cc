#include "tagging/corpus.h"

namespace stringbp::tagging {

void ItemBuilder::Close() {
  namer_.names->Prefetch(hashes_);
  const char* name = text_.data();
  for (size_t i = 0; i < pending_.size(); name += pending_[i++].first) {
    items_.Add(namer_({name, pending_[i].first}, hashes_[i]), pending_[i].second);
  }
  items_.Close();
  text_.clear();
  pending_.clear();
  hashes_.clear();
}

Items WithValues(const Items& items, const std::vector<int32_t>& attributes, const float* values) {
  Items joined;
  for (size_t item = 0; item < items.size(); ++item) {
    for (auto entry = items.starts[item]; entry < items.starts[item + 1]; ++entry) {
      joined.Add(items.attributes[entry], items.Value(entry));
    }
    for (const int32_t attribute : attributes) {
      if (const float value = *values++; value != 0) joined.Add(attribute, value);
    }
    joined.Close();
  }
  return joined;
}

Offsets Chunks(const Offsets& offsets, const std::vector<int32_t>& sequences) {
  constexpr size_t kChunkTokens = 512;
  Offsets chunks = {0};
  size_t tokens = 0;
  for (size_t i = 0; i < sequences.size(); ++i) {
    tokens += offsets[sequences[i] + 1] - offsets[sequences[i]];
    if (tokens < kChunkTokens && i + 1 < sequences.size()) continue;
    chunks.push_back(i + 1);
    tokens = 0;
  }
  return chunks;
}

}  // namespace stringbp::tagging
