#include "tagging/vocabulary.h"

#include <algorithm>

#include "base/errors.h"

namespace stringbp::tagging {

Vocabulary::Vocabulary(std::string text, std::vector<uint32_t> ends)
    : text_(std::move(text)), ends_(std::move(ends)) {
  if (!std::is_sorted(ends_.begin(), ends_.end()) || (size() && ends_.back() > text_.size())) {
    throw InputError("the names of the features are malformed");
  }
  Rehash();
}

int32_t Vocabulary::Add(std::string_view entry, size_t hash) {
  int32_t& slot = slots_[SlotOf(entry, hash)];
  if (slot != kNone) return slot;
  if (text_.size() + entry.size() > INT32_MAX) {
    throw BudgetError("the names of the features pass 2 GB; use fewer features or less data");
  }
  slot = size();
  ends_.push_back(text_.append(entry).size());
  if (2 * size() > slots_.size()) Rehash();
  return size() - 1;
}

void Vocabulary::Prefetch(const std::vector<size_t>& hashes) const {
  if (ends_.empty()) return;
  const size_t mask = slots_.size() - 1;
  const auto id_at = [&](size_t hash) { return std::max(slots_[hash & mask], 0); };
  for (const size_t hash : hashes) __builtin_prefetch(&slots_[hash & mask]);
  for (const size_t hash : hashes) __builtin_prefetch(&ends_[id_at(hash)]);
  for (const size_t hash : hashes) __builtin_prefetch(text_.data() + ends_[id_at(hash)]);
}

Vocabulary Vocabulary::Select(const std::vector<int32_t>& ids) const {
  std::string text;
  std::vector<uint32_t> ends;
  ends.reserve(ids.size());
  for (const int32_t id : ids) ends.push_back(text.append((*this)[id]).size());
  return {std::move(text), std::move(ends)};
}

size_t Vocabulary::SlotOf(std::string_view entry, size_t hash) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = hash & mask;
  while (slots_[slot] != kNone && (*this)[slots_[slot]] != entry) slot = (slot + 1) & mask;
  return slot;
}

void Vocabulary::Rehash() {
  size_t capacity = 1;
  while (capacity < 2 * size()) capacity *= 2;
  slots_.assign(capacity, kNone);
  constexpr size_t kBatch = 32;  // Entries whose cache misses overlap.
  size_t homes[kBatch];
  for (size_t first = 0; first < size(); first += kBatch) {
    const size_t count = std::min(kBatch, size() - first);
    for (size_t i = 0; i < count; ++i) {
      homes[i] = Hash((*this)[first + i]) & (capacity - 1);
      __builtin_prefetch(&slots_[homes[i]]);
    }
    for (size_t i = 0; i < count; ++i) {
      size_t slot = homes[i];
      while (slots_[slot] != kNone) slot = (slot + 1) & (capacity - 1);
      slots_[slot] = first + i;
    }
  }
}

}  // namespace stringbp::tagging
