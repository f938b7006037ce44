// Numbers texts in the order in which they are first seen.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace stringbp::tagging {

inline constexpr int32_t kNone = -1;

// An open-addressing hash table over one block of text: about 20 bytes an entry, plus its text.
class Vocabulary {
 public:
  Vocabulary() = default;
  // From what `text` and `ends` returned.
  Vocabulary(std::string text, std::vector<uint32_t> ends);

  static size_t Hash(std::string_view entry) { return std::hash<std::string_view>()(entry); }

  int32_t Add(std::string_view entry) { return Add(entry, Hash(entry)); }
  int32_t Add(std::string_view entry, size_t hash);
  // kNone if it is absent.
  int32_t Find(std::string_view entry, size_t hash) const { return slots_[SlotOf(entry, hash)]; }
  // Starts to load what looking up these entries will read, so that their cache misses overlap.
  void Prefetch(const std::vector<size_t>& hashes) const;
  Vocabulary Select(const std::vector<int32_t>& ids) const;

  size_t size() const { return ends_.size(); }
  std::string_view operator[](size_t id) const {
    const uint32_t begin = id ? ends_[id - 1] : 0;
    return {text_.data() + begin, ends_[id] - begin};
  }
  const std::string& text() const { return text_; }
  const std::vector<uint32_t>& ends() const { return ends_; }

 private:
  size_t SlotOf(std::string_view entry, size_t hash) const;
  void Rehash();

  std::string text_;
  std::vector<uint32_t> ends_;
  std::vector<int32_t> slots_ = {kNone};
};

// A text for each position, or kNone.
struct Column {
  Vocabulary texts;
  std::vector<int32_t> ids;

  void Add(std::string_view text) { ids.push_back(texts.Add(text)); }
};

}  // namespace stringbp::tagging
